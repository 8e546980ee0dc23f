#pragma once

#include "model/profile.h"
#include "read/capture/capture.h"
#include "read/decode/device_data.h"
#include "read/link/operators.h"
#include "read/link/runs.h"

namespace npuprof::inline read {

// Each counter record goes to the run with its ids that was under way when counting stopped.
// Before STARS the records have no time, and go to the kernels with their ids in turn.
// The device's tasks and frequencies must be in the profile.
void attach_counters(const Capture& capture, size_t device_index, const DeviceRuns& runs,
                     const DeviceData& data, const Operators& operators, Profile& profile);

void choose_metrics(const Capture& capture, Profile& profile);

// The records have no time, so the n-th record with some ids belongs to the n-th such kernel.
void attach_l2_cache(const Capture& capture, size_t device_index, const DeviceData& data,
                     Profile& profile);

}  // namespace npuprof::inline read
