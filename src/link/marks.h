#pragma once

#include "capture/capture.h"
#include "decode/host_data.h"
#include "link/runs.h"
#include "model/profile.h"

namespace npuprof {

void link_host_marks(const Clock& clock, const HostData& host, Profile& profile);

// The host's marks must be linked. Gives out global task ids.
void attach_marks(const Capture& capture, size_t device_index, const DeviceRuns& runs,
                  const DeviceData& data, Row& next_global_id, Profile& profile);

}  // namespace npuprof
