#include "read/decode/samples/sample_clock.h"

#include "model/script_time.h"

namespace npuprof::inline read {
namespace {

constexpr int64_t kLongestHeadStartNs = 86'400'000'000'000;
// Bounds within which no sum of times can overflow.
constexpr uint64_t kLongestUptimeNs = 2'000'000'000'000'000'000;
constexpr uint64_t kLatestWallNs = 5'000'000'000'000'000'000;

}  // namespace

SampleClock::SampleClock(const CaptureFolder& host)
    : clock_(host.clock),
      start_ns_(host.session.start_ns),
      script_shift_ns_(host.session.script_shift_ns),
      uptime_to_wall_ns_(setup().wall_offset_ns) {}

SampleClock::SampleClock(const DeviceFolder& device)
    : SampleClock(static_cast<const CaptureFolder&>(device)) {
  has_tick_sync_ = device.has_clock_sync;
  uptime_to_wall_ns_.reset();
  if (device.has_clock_sync) uptime_to_wall_ns_ = sync_ns() - device.sync_uptime_ns;
}

std::optional<int64_t> SampleClock::if_possible(int64_t wall_ns) const {
  if (wall_ns < start_ns_ - kLongestHeadStartNs || wall_ns > setup().latest_wall_ns) return {};
  return wall_ns;
}

std::optional<int64_t> SampleClock::of_uptime(uint64_t ns) {
  if (ns > kLongestUptimeNs) return {};
  if (!uptime_to_wall_ns_) uptime_to_wall_ns_ = start_ns_ - static_cast<int64_t>(ns);
  return if_possible(static_cast<int64_t>(ns) + *uptime_to_wall_ns_);
}

std::optional<int64_t> SampleClock::of_host_uptime(uint64_t ns) const {
  if (ns > kLongestUptimeNs) return {};
  return if_possible(static_cast<int64_t>(ns) + setup().wall_offset_ns);
}

std::optional<FineTime> SampleClock::of_ticks(uint64_t ticks) {
  if (!has_tick_sync_ && clock_.is_plausible(ticks)) {
    Clock::Setup anchored = setup();
    anchored.sync_ticks = ticks;
    anchored.sync_monotonic_ns = start_ns_ - anchored.wall_offset_ns;
    clock_ = Clock(anchored);
    has_tick_sync_ = true;
  }
  if (!clock_.is_plausible(ticks)) return {};
  // Only the vendor's script reads samples, on any chip.
  const FineTime time = clock_.task_time(ticks, true);
  return if_possible(time.ns) ? std::optional(time) : std::nullopt;
}

std::optional<int64_t> SampleClock::of_micros_since_sync(uint64_t micros) const {
  if (micros > kLongestUptimeNs / 1000) return {};
  return if_possible(sync_ns() + static_cast<int64_t>(micros) * 1000);
}

std::optional<int64_t> SampleClock::rounded_of_micros_since_sync(uint64_t micros) const {
  const auto exact_ns = of_micros_since_sync(micros);
  if (!exact_ns) return {};
  const int64_t offset_ns = setup().wall_offset_ns;
  return static_cast<int64_t>(static_cast<double>(*exact_ns - offset_ns) +
                              to_script_micros(offset_ns + script_shift_ns_) * 1e3);
}

std::optional<int64_t> SampleClock::rounded_of_wall(uint64_t ns) const {
  if (ns > kLatestWallNs) return {};
  return if_possible(static_cast<int64_t>(static_cast<double>(ns)));
}

}  // namespace npuprof::inline read
