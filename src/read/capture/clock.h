// Ticks to wall-clock nanoseconds, by way of the host's monotonic clock.
//
// The vendor rounds at several points on that way, and its totals and its idle gaps depend on
// where. To give the same numbers we round at the same points. This is the only place that does:
// what leaves here is an integer, and the wall clock's large offset is only ever added to integers.
#pragma once

#include <cstdint>

namespace npuprof::inline read {

struct FineTime {
  int64_t ns;
  double rest;  // In [0, 1).
};

// Both ends are included.
struct TickRange {
  uint64_t first = 0, last = UINT64_MAX;

  bool is_all() const { return first == 0 && last == UINT64_MAX; }
};

class Clock {
 public:
  struct Setup {
    uint64_t sync_ticks = 0;
    int64_t sync_monotonic_ns = 0;
    double mhz = 1000;
    int64_t wall_offset_ns = 0;
    int64_t latest_wall_ns = 0;  // No sound record is later.
  };

  Clock() = default;
  explicit Clock(const Setup& setup);

  const Setup& setup() const { return setup_; }
  // Only such ticks may be converted; others come from damage, and could overflow.
  bool is_plausible(uint64_t ticks) const { return ticks >= first_ticks_ && ticks <= last_ticks_; }

  int64_t to_ns(uint64_t ticks) const { return exact(ticks).ns + setup_.wall_offset_ns; }
  // For the start or end of a device task.
  FineTime task_time(uint64_t ticks, bool in_float_seconds) const;
  double duration_ns(uint64_t ticks) const { return static_cast<double>(ticks) / setup_.mhz * 1e3; }
  // Right to within a microsecond.
  uint64_t ticks_near(int64_t ns) const;

 private:
  FineTime exact(uint64_t ticks) const {
    const bool is_later = ticks >= setup_.sync_ticks;
    const auto distance =
        static_cast<int64_t>(is_later ? ticks - setup_.sync_ticks : setup_.sync_ticks - ticks);
    const double micros = static_cast<double>(distance) / setup_.mhz;
    const auto whole_micros = static_cast<int64_t>(micros);
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and llround is a slow call.
    auto picos = static_cast<int64_t>((micros - static_cast<double>(whole_micros)) * 1e6 + 0.5);
    int64_t ns = whole_micros * 1000;
    if (!is_later) {
      ns = -ns - 1000;
      picos = 1'000'000 - picos;
    }
    return {setup_.sync_monotonic_ns + ns + picos / 1000, static_cast<double>(picos % 1000) / 1e3};
  }

  Setup setup_;
  uint64_t first_ticks_ = 0;
  uint64_t last_ticks_ = 0;
};

}  // namespace npuprof::inline read
