#pragma once

#include "model/profile.h"
#include "read/capture/capture.h"
#include "read/decode/device_data.h"
#include "read/decode/host_data.h"
#include "read/link/names.h"

namespace npuprof::inline read {

OperatorMemory link_operator_memory(const Clock& clock, const HostData& host, Names& names);

void attach_memory(const Capture& capture, size_t device_index, const DeviceData& data,
                   Profile& profile);

}  // namespace npuprof::inline read
