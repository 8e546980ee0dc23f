// Ties each block to the run of its kernel: the one with its ids that it overlaps in time. That is
// a binary search, so ids may repeat at no cost.
#pragma once

#include "model/profile.h"
#include "read/decode/device_data.h"
#include "read/link/runs.h"

namespace npuprof::inline read {

// Adds the series of Block and KernelBalance, and consumes the raw blocks. Those with counters are
// taken if there are any, and otherwise those of the scheduler's log.
void attach_blocks(const DeviceRuns& runs, DeviceData& data, const Tasks& tasks, Device& device);

}  // namespace npuprof::inline read
