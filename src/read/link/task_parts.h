#pragma once

#include "model/profile.h"
#include "read/decode/device_data.h"
#include "read/link/runs.h"

namespace npuprof::inline read {

// Adds the series of FusionPart and QueuedTask (model/core_rows.h).
void attach_task_parts(const DeviceRuns& runs, const DeviceData& data, const Tasks& tasks,
                       Device& device);

}  // namespace npuprof::inline read
