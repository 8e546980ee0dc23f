// The ways in which samples give their time, each as nanoseconds since 1970. An impossible time
// gives nothing.
#pragma once

#include <cstdint>
#include <optional>

#include "read/capture/capture.h"

namespace npuprof::inline read {

class SampleClock {
 public:
  explicit SampleClock(const CaptureFolder& host);
  explicit SampleClock(const DeviceFolder& device);

  int64_t start_ns() const { return start_ns_; }
  int64_t start_uptime_ns() const { return start_ns_ - setup().wall_offset_ns; }  // The host's.
  // When the device's clock was read.
  int64_t sync_ns() const { return setup().sync_monotonic_ns + setup().wall_offset_ns; }

  // The monotonic clock of the device, or in the host's folder that of the host.
  std::optional<int64_t> of_uptime(uint64_t ns);
  std::optional<int64_t> of_host_uptime(uint64_t ns) const;
  std::optional<FineTime> of_ticks(uint64_t ticks);
  std::optional<int64_t> of_micros_since_sync(uint64_t micros) const;
  // The vendor holds the next two in a double, which rounds them to 256 ns, and its rates follow
  // from those. Nothing is lost by giving the same numbers: samples are milliseconds apart.
  std::optional<int64_t> rounded_of_micros_since_sync(uint64_t micros) const;
  std::optional<int64_t> rounded_of_wall(uint64_t ns) const;

 private:
  const Clock::Setup& setup() const { return clock_.setup(); }
  std::optional<int64_t> if_possible(int64_t wall_ns) const;

  Clock clock_;
  int64_t start_ns_, script_shift_ns_;
  // Without a reading of the device's clock, the first sample is put at the start of recording.
  std::optional<int64_t> uptime_to_wall_ns_;
  bool has_tick_sync_ = true;
};

}  // namespace npuprof::inline read
