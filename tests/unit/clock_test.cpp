#include "read/capture/clock.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "tests/unit/pick.h"

namespace npuprof {
namespace {

constexpr int64_t kSecondNs = 1'000'000'000;
constexpr int64_t kHourSeconds = 3600;
constexpr int64_t kDaySeconds = 24 * kHourSeconds;

// A timer with a whole number of ticks a second, read some time before or after its sync.
struct Reading {
  Reading(int64_t hz, int64_t most_seconds) {
    const auto distance = pick<int64_t>(-most_seconds * hz, most_seconds * hz) >> pick(0, 40);
    Clock::Setup setup{.sync_ticks = pick(uint64_t{1} << 50, uint64_t{1} << 62),
                       .sync_monotonic_ns = pick<int64_t>(0, 30 * kDaySeconds * kSecondNs),
                       .mhz = static_cast<double>(hz) / 1e6,
                       .wall_offset_ns = pick<int64_t>(0, 1'800'000'000 * kSecondNs)};
    sync_wall_ns = setup.wall_offset_ns + setup.sync_monotonic_ns;
    setup.latest_wall_ns = sync_wall_ns + (most_seconds + 1) * kSecondNs;
    clock = Clock(setup);
    ticks = setup.sync_ticks + static_cast<uint64_t>(distance);
    femtos_since_sync = __int128_t{distance} * kSecondNs * 1'000'000 / hz;
  }
  double error_ns(int64_t wall_ns) const {
    return static_cast<double>(__int128_t{wall_ns - sync_wall_ns} * 1'000'000 - femtos_since_sync) /
           1e6;
  }

  Clock clock;
  uint64_t ticks;
  int64_t sync_wall_ns;
  __int128_t femtos_since_sync;
};

int64_t any_hz() { return pick<int64_t>(1'000'000, 3'000'000'000); }

RC_GTEST_PROP(Clock, IsExactForAnHourWhenATickIsWholeNanoseconds, ()) {
  const Reading reading(kSecondNs / *rc::gen::element(1, 10, 20, 40), kHourSeconds);
  RC_ASSERT(reading.error_ns(reading.clock.to_ns(reading.ticks)) == 0.0);
}

RC_GTEST_PROP(Clock, RoundsDownToTheNanosecond, ()) {
  const Reading reading(any_hz(), kDaySeconds);
  RC_ASSERT(reading.clock.is_plausible(reading.ticks));
  // A double holds a day's microseconds to about 0.02 ns.
  const double error = reading.error_ns(reading.clock.to_ns(reading.ticks));
  RC_ASSERT(error > -1.03 && error < 0.03);
}

RC_GTEST_PROP(Clock, NeverRunsBackwards, ()) {
  const Reading reading(any_hz(), kDaySeconds);
  for (uint64_t ticks = reading.ticks - 20; ticks < reading.ticks + 20; ++ticks) {
    RC_ASSERT(reading.clock.to_ns(ticks) <= reading.clock.to_ns(ticks + 1));
  }
}

RC_GTEST_PROP(Clock, TaskTimesKeepTheirFraction, ()) {
  const Reading reading(any_hz(), kDaySeconds);
  const FineTime time = reading.clock.task_time(reading.ticks, false);
  RC_ASSERT(time.rest >= 0.0 && time.rest < 1.0);
  // A double holds a month's nanoseconds in steps of a half.
  RC_ASSERT(std::abs(reading.error_ns(time.ns) + time.rest) < 0.28);
}

RC_GTEST_PROP(Clock, PlausibleTicksLieWithinYearsOfTheCapture, ()) {
  const Reading reading(any_hz(), kDaySeconds);
  const Clock& clock = reading.clock;
  Dice dice;
  for (int count = 0; count < 100; ++count) {
    const uint64_t ticks = reading.ticks + static_cast<uint64_t>(dice.integer());
    if (!clock.is_plausible(ticks)) continue;
    RC_ASSERT(clock.to_ns(ticks) <= clock.setup().latest_wall_ns);
    RC_ASSERT(clock.to_ns(ticks) > reading.sync_wall_ns - kSecondNs * kDaySeconds * 366 * 5);
  }
  RC_ASSERT(!clock.is_plausible(UINT64_MAX));
}

}  // namespace
}  // namespace npuprof
