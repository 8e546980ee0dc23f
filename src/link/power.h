#pragma once

#include "capture/clock.h"
#include "decode/device_data.h"
#include "model/profile.h"

namespace npuprof {

// Each recorded series starts with the level at the moment when the clocks were read.
void attach_power(const Clock& clock, const DeviceData& data, Device& device);

}  // namespace npuprof
