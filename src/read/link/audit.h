// A source that is gone leaves no damaged file behind. It shows only in what the others imply.
#pragma once

#include "model/profile.h"
#include "read/capture/capture.h"
#include "read/link/launches.h"
#include "read/link/runs.h"

namespace npuprof::inline read {

// The source that has the times of a chip's tasks.
std::string_view task_log_stem(const Chip& chip);

// Whether the host's account of its launches is known to have holes.
bool launches_were_lost(const Health& health);

void audit_device(const Capture& capture, size_t device_index, const DeviceRuns& runs,
                  const DeviceLaunches& launches, Profile& profile);
void audit_host(const Capture& capture, const LaunchIndex& index, size_t unknown_names,
                Profile& profile);

}  // namespace npuprof::inline read
