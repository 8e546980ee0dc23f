#pragma once

#include "model/profile.h"
#include "read/decode/device_data.h"
#include "read/link/runs.h"

namespace npuprof::inline read {

// The device's tasks must be linked.
void attach_ai_cpu(size_t device_index, const DeviceRuns& runs, const DeviceData& data,
                   Profile& profile);

}  // namespace npuprof::inline read
