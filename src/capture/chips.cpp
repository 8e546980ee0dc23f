#include "capture/chips.h"

#include <array>

namespace npuprof {
namespace {

constexpr std::array kChips = {
    Chip{.platform = 0, .name = "Ascend310", .may_report_flips = false},
    Chip{.platform = 1, .name = "Ascend910A"},
    Chip{.platform = 4, .name = "Ascend310P"},
    Chip{.platform = 5,
         .name = "Ascend910B",
         .has_decoders = true,
         .has_separate_vector_cores = true,
         .may_expand_streams = true,
         .cache_slices = 2,
         .last_cube_core = 24,
         .exporter = Exporter::kNative},
    Chip{.platform = 7,
         .name = "Ascend310B",
         .has_decoders = true,
         .usual_timer_mhz = 48,
         .cache_slices = 1},
    Chip{.platform = 15, .name = "Ascend950", .exporter = Exporter::kNative},
};

}  // namespace

Chip find_chip(uint32_t platform) {
  for (const Chip& chip : kChips) {
    if (chip.platform == platform) return chip;
  }
  return {.platform = platform, .name = "UNKNOWN"};
}

}  // namespace npuprof
