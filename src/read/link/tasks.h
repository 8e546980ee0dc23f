// Joins what a device ran to what the host launched.
//
// The key is stream, task id, context and batch. Batches are only as good as the flips that both
// sides recorded: where those disagree on a stream, because records were lost or dropped for
// space, a run is matched to the nearest launch in time that has its ids.
//
// Drivers before 0x072211 report no flips at all. The clocks drift, so the nearest launch may be up
// to 20 ms later than its run.
#pragma once

#include "model/profile.h"
#include "read/capture/capture.h"
#include "read/link/launches.h"
#include "read/link/operators.h"
#include "read/link/runs.h"

namespace npuprof::inline read {

// Empty for a task that is no kernel.
std::string_view core_type_of(const Run& run, uint8_t type, Scheduler scheduler);

// Appends a row to the profile's tasks for each run, in order. `next_global_id` numbers the tasks
// that have no launch.
void add_tasks(DeviceRuns& device, uint16_t device_index, DeviceLaunches& launches,
               Row& next_global_id, Profile& profile);

// For when launches were lost: kernels keep their place in op_summary, though they have no name.
void add_unnamed_operators(const DeviceRuns& device, Row first_task, Operators& operators,
                           Profile& profile);

// Where the device chose how many blocks to run, its number replaces the host's placeholder.
void apply_block_counts(const DeviceRuns& device, const Column<BlockCount>& counts, Row first_task,
                        Operators& operators, Profile& profile);

}  // namespace npuprof::inline read
