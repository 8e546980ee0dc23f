#pragma once

#include <memory>

#include "capture/framework_folder.h"
#include "capture/json_fields.h"
#include "model/health.h"

namespace npuprof {

// The folder's profiler_info. If that is missing or damaged, `health` says so, and it has no
// fields.
std::unique_ptr<JsonFields> read_profiler_info(const FrameworkFolder& folder, Health& health);

}  // namespace npuprof
