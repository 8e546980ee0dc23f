#pragma once

#include <filesystem>

#include "base/progress.h"
#include "model/health.h"
#include "read/torch/host_trace.h"
#include "read/torch/settings.h"

namespace npuprof::torch {

// Reads the FRAMEWORK files of a *_ascend_pt folder. What is damaged goes into `health`.
HostTrace decode_host_trace(const std::filesystem::path& folder, const Settings& settings,
                            Health& health, Progress& progress);

}  // namespace npuprof::torch
