#pragma once

#include "read/link/runs.h"

namespace npuprof::inline read {

// Gives the device a run and a type for each start, and counts the ends that have no start. A run
// that never ends gets UINT64_MAX as its end. `logs` must be sorted by time.
void pair_starts_with_ends(const Column<TaskLog>& logs, DeviceRuns& device);

}  // namespace npuprof::inline read
