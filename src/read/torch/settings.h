// How a folder was recorded, by its profiler_info and its capture's metadata.
#pragma once

#include <cstdint>
#include <optional>

#include "read/framework/info.h"

namespace npuprof::torch {

// Ticks to wall-clock nanoseconds, rounded as torch_npu does.
struct HostClock {
  int64_t sync_ticks = 0, sync_wall_ns = 0;
  double ns_per_tick = 1;
  int64_t earliest_ns = 0, latest_ns = int64_t{1} << 62;

  // Nothing for a time so far from the recording that it must come from damage.
  std::optional<int64_t> to_ns(int64_t ticks) const {
    if (ticks < 0) return std::nullopt;
    const double distance_ns = static_cast<double>(ticks - sync_ticks) * ns_per_tick;
    if (!(distance_ns > -0x1p61 && distance_ns < 0x1p61)) return std::nullopt;
    const int64_t ns = sync_wall_ns + static_cast<int64_t>(distance_ns);
    return ns >= earliest_ns && ns <= latest_ns ? std::optional(ns) : std::nullopt;
  }
};

enum class Level : uint8_t { kNone, k0, k1, k2 };

struct Settings {
  Level level = Level::k0;
  bool records_cpu = false, records_npu = false;
  bool has_l2_cache = false, has_network = false, has_interconnect = false;
  bool shows_host_memory = false;  // npuprof's profiler asks for it in a job without an NPU.
  bool missed_runtime = false;     // npuprof's profiler ran, but the runtime reported elsewhere.
  int64_t rank = -1;
  HostClock clock;
};

Settings read_settings(const FrameworkFolder& folder, Health& health);

}  // namespace npuprof::torch
