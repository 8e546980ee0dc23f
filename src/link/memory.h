#pragma once

#include "capture/capture.h"
#include "decode/device_data.h"
#include "decode/host_data.h"
#include "link/names.h"
#include "model/profile.h"

namespace npuprof {

OperatorMemory link_operator_memory(const Clock& clock, const HostData& host, Names& names);

void attach_memory(const Capture& capture, size_t device_index, const DeviceData& data,
                   Profile& profile);

}  // namespace npuprof
