// The calls of Ascend's runtime that the collector needs. It never loads the runtime itself.
#pragma once

#include <cstdint>
#include <optional>

namespace npuprof::collector {

// Has the runtime put a step mark on a stream. False if no runtime is loaded, or it refuses.
bool mark_stream(uint64_t index, uint16_t tag, void* stream);

// A program numbers the devices of ASCEND_RT_VISIBLE_DEVICES from 0, while the driver, the modules'
// commands and the capture number all of the machine's. Empty if the program sees no such device.
std::optional<uint32_t> drivers_device(uint32_t programs_device);

}  // namespace npuprof::collector
