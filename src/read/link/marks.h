#pragma once

#include "model/profile.h"
#include "read/capture/capture.h"
#include "read/decode/host_data.h"
#include "read/link/runs.h"

namespace npuprof::inline read {

void link_host_marks(const Clock& clock, const HostData& host, Profile& profile);

// The host's marks must be linked. Gives out global task ids.
void attach_marks(const Capture& capture, size_t device_index, const DeviceRuns& runs,
                  const DeviceData& data, Row& next_global_id, Profile& profile);

}  // namespace npuprof::inline read
