#include "read/capture/clock.h"

#include <algorithm>
#include <cmath>

namespace npuprof::inline read {
namespace {

// A model may have been loaded long before recording began, but not this long.
constexpr double kLongestReachNs = 5 * 365 * 86400e9;

uint64_t ticks_in(double ns, double mhz) {
  return static_cast<uint64_t>(std::min(std::clamp(ns, 0.0, kLongestReachNs) / 1e3 * mhz, 0x1p62));
}

}  // namespace

Clock::Clock(const Setup& setup) : setup_(setup) {
  const auto ahead_ns =
      static_cast<double>(setup.latest_wall_ns - setup.wall_offset_ns - setup.sync_monotonic_ns);
  const uint64_t sync = setup.sync_ticks;
  first_ticks_ = sync - std::min(sync, ticks_in(kLongestReachNs, setup.mhz));
  last_ticks_ = sync + std::min(UINT64_MAX - 1 - sync, ticks_in(ahead_ns, setup.mhz));
}

uint64_t Clock::ticks_near(int64_t ns) const {
  const auto ahead_ns = static_cast<double>(ns - setup_.wall_offset_ns - setup_.sync_monotonic_ns);
  const uint64_t sync = setup_.sync_ticks;
  return ahead_ns < 0 ? sync - std::min(sync, ticks_in(-ahead_ns, setup_.mhz))
                      : sync + std::min(UINT64_MAX - sync, ticks_in(ahead_ns, setup_.mhz));
}

FineTime Clock::task_time(uint64_t ticks, bool in_float_seconds) const {
  double monotonic_ns = 0;
  if (in_float_seconds) {
    const double sync_ticks = static_cast<double>(setup_.sync_ticks) / 1e9 * 1e9;
    const double sync_ns = static_cast<double>(setup_.sync_monotonic_ns) / 1e9 * 1e9;
    monotonic_ns = (static_cast<double>(ticks) - sync_ticks) / (setup_.mhz * 1e6) * 1e9 + sync_ns;
  } else {
    const FineTime time = exact(ticks);
    const auto nearest = static_cast<double>(time.ns);
    monotonic_ns =
        nearest + (static_cast<double>(time.ns - static_cast<int64_t>(nearest)) + time.rest);
  }
  const double whole = std::floor(monotonic_ns);
  return {static_cast<int64_t>(whole) + setup_.wall_offset_ns, monotonic_ns - whole};
}

}  // namespace npuprof::inline read
