// How a capture from a chip that layout/chips.h lacks is read.
#pragma once

#include <cstdint>
#include <string_view>

#include "layout/chip.h"
#include "model/dialect.h"
#include "model/metrics.h"
#include "read/capture/slices.h"

namespace npuprof::inline read {

inline constexpr std::string_view kTaskLogStem = "stars_soc.data";
inline constexpr std::string_view kHwtsLogStem = "hwts.data";

// Takes the known chip whose task log looks like the one among a device's files.
Chip guess_chip(uint32_t platform, const SourceFiles& files);

}  // namespace npuprof::inline read
