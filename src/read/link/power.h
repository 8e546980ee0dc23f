#pragma once

#include "model/profile.h"
#include "read/capture/clock.h"
#include "read/decode/device_data.h"

namespace npuprof::inline read {

// Each recorded series starts with the level at the moment when the clocks were read.
void attach_power(const Clock& clock, const DeviceData& data, Device& device);

}  // namespace npuprof::inline read
