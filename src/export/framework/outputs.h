// The files of a framework's folder, whichever framework that is.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/progress.h"
#include "export/framework/request.h"
#include "export/output_set.h"
#include "model/layer.h"
#include "model/table.h"
#include "read/input/recording.h"

namespace npuprof::inline exporting {

// The stems of the framework's CSV files, with rows or without. A capture alone has none.
std::vector<std::string> framework_summary_names(const Recording& recording);

// The rest need a framework's folder. Tables and layers must not outlive the recording.
Table framework_summary(const Recording& recording, std::string_view name);
// Those of framework and capture together.
std::vector<Layer> framework_layers(const Recording& recording);
// Adds the files to the set, and publishes that.
Published write_framework_files(const Recording& recording, const FrameworkExport& request,
                                OutputSet& outputs, Progress& progress);

}  // namespace npuprof::inline exporting
