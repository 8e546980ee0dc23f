// Models, which are graphs of operators, and the iterations that devices marked.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/intervals.h"
#include "model/string_pool.h"

namespace npuprof::inline model {

struct Fusion {
  uint32_t model;
  StringId name, original_ops;
  std::array<uint64_t, 5> bytes;  // Input, output, weights, workspace, total.
};

// Durations are counted in ticks, and may differ by a nanosecond from a difference of times.
struct ForwardBackward {
  int64_t start_ns = 0;
  std::optional<int64_t> end_ns;  // Absent where there is no backward pass.
  int64_t duration_ns = 0;
  int64_t refresh_ns = 0;  // From its end to the iteration's.
  int64_t lead_in_ns = 0;  // From the end of the iteration before to its start.
};

struct Iteration {
  uint32_t model = 0, index = 0;
  int64_t start_ns = 0, end_ns = 0;
  bool is_user_step = false;  // A program marked it, instead of the graph engine.
  std::vector<ForwardBackward> passes;
  std::vector<Interval> reductions, fetches;
};

}  // namespace npuprof::inline model
