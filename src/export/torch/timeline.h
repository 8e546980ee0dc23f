#pragma once

#include <vector>

#include "export/framework/request.h"
#include "model/layer.h"
#include "read/torch/recorded.h"

namespace npuprof::torch {

// The framework's layers and the capture's, with the arrows between them.
std::vector<Layer> json_timeline(const Recorded& recorded, const FrameworkExport& request);
// The same with every host call at any level, and with Python's calls in a layer of their own.
std::vector<Layer> perfetto_timeline(const Recorded& recorded, const FrameworkExport& request);

}  // namespace npuprof::torch
