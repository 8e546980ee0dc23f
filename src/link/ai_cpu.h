#pragma once

#include "decode/device_data.h"
#include "link/runs.h"
#include "model/profile.h"

namespace npuprof {

// The device's tasks must be linked.
void attach_ai_cpu(size_t device_index, const DeviceRuns& runs, const DeviceData& data,
                   Profile& profile);

}  // namespace npuprof
