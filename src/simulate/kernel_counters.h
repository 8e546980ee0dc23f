// What the cores count and trace while a kernel runs.
#pragma once

#include <array>
#include <cstdint>

#include "simulate/rank.h"
#include "simulate/transformer.h"

namespace npuprof::simulate {

// For the events that the capture's options name.
template <size_t Events>
std::array<uint64_t, Events> event_counts(uint64_t cycles, bool on_vector) {
  // In thousandths of the cycles.
  using Shares = std::array<uint64_t, kMaxCounters>;
  constexpr bool kIsWide = Events == kMaxCounters;
  constexpr Shares kCube = kIsWide ? Shares{0, 850, 310, 640, 780, 0, 120, 1, 90}
                                   : Shares{850, 0, 310, 640, 780, 90, 120, 1};
  constexpr Shares kVector = {420, 0, 150, 0, 760, 330, 60, 1};
  std::array<uint64_t, Events> counts{};
  for (size_t index = 0; index < Events; ++index) {
    counts[index] = cycles * (on_vector ? kVector : kCube)[index] / 1000;
  }
  return counts;
}

struct CoreRun {
  TaskIds ids;
  Core core;
  uint16_t blocks;
  Span span;
};

void count_kernel(Rank& rank, const CoreRun& run);

}  // namespace npuprof::simulate
