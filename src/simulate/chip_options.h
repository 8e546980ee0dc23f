#pragma once

#include <cstdint>
#include <string>

namespace npuprof::simulate {

// The words for --chip of the chips that have all these Chip::Feature bits, as "a, b or c".
std::string chip_options(uint32_t features = 0);

}  // namespace npuprof::simulate
