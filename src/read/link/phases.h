// What a device's CPUs say about the progress of tasks: turns of fused kernels, and copies.
#pragma once

#include "model/profile.h"
#include "read/decode/device_data.h"
#include "read/link/runs.h"

namespace npuprof::inline read {

void attach_phases(const DeviceRuns& runs, const DeviceData& data, Device& device);

}  // namespace npuprof::inline read
