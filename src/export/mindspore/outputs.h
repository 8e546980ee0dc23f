// The files that MindSpore's analyser writes. Tables must not outlive what was recorded.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/progress.h"
#include "export/framework/request.h"
#include "export/output_set.h"
#include "model/table.h"
#include "read/mindspore/recorded.h"

namespace npuprof::mindspore {

// The stems of the CSV files, whether or not a recording has rows for them.
std::vector<std::string> summary_names();
Table summary(const Recorded& recorded, std::string_view name);
// Adds the files to the set, and publishes that.
Published write(const Recorded& recorded, const FrameworkExport& request, OutputSet& outputs,
                Progress& progress);

}  // namespace npuprof::mindspore
