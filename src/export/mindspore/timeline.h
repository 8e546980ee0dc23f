// trace_view: the capture's layers, joined with the framework's. They must not outlive what was
// recorded.
#pragma once

#include <vector>

#include "export/framework/request.h"
#include "model/layer.h"
#include "read/mindspore/recorded.h"

namespace npuprof::mindspore {

std::vector<Layer> json_timeline(const Recorded& recorded, const FrameworkExport& request);
// The same in our own dialect, in which each task has an arrow of its own.
std::vector<Layer> perfetto_timeline(const Recorded& recorded, const FrameworkExport& request);

}  // namespace npuprof::mindspore
