// Joins what the 950's CCUs ran with what the host said of it, and names the DPUs' tasks.
#pragma once

#include "model/offload_rows.h"
#include "model/profile.h"
#include "read/decode/device_data.h"
#include "read/link/names.h"
#include "read/link/runs.h"

namespace npuprof::inline read {

// The device's samples must be in the profile.
void attach_ccu_instructions(const OffloadData& host, const DeviceRuns& runs,
                             const DeviceData& data, Profile& profile, Device& device);

Column<DpuTask> describe_dpu_tasks(const Clock& clock, const HostData& host, Names& names);
// Numbers them after the devices' tasks.
void attach_dpu_tasks(Column<DpuTask> tasks, Row& next_global_id, Profile& profile);

}  // namespace npuprof::inline read
