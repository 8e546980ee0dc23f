// Where a simulated rank runs. All ranks share one true time, in nanoseconds from the start of
// recording; each machine's clocks show it in their own way.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "simulate/job.h"

namespace npuprof::simulate {

// A tick of the device's timer. Simulated times are multiples, so the truth is exact.
inline constexpr int64_t kTickNs = 20;
inline constexpr int64_t kClockSyncNs = -2'000'000;
inline constexpr uint32_t kPipeSampleCycles = 1000;

constexpr int64_t in_whole_ticks(int64_t ns) { return (ns + kTickNs - 1) / kTickNs * kTickNs; }

class Machine {
 public:
  Machine(const Job& job, uint32_t rank) : job_(job), rank_(rank) {}

  const Job& job() const { return job_; }
  const Chip& chip() const { return *job_.chip; }
  uint32_t rank() const { return rank_; }
  uint32_t host() const { return job_.host_of(rank_); }
  uint16_t device() const { return static_cast<uint16_t>(job_.device_of(rank_)); }
  uint32_t pid() const { return 40'000 + rank_; }
  // torch_npu's task queue launches from a thread of its own.
  uint32_t launch_thread() const {
    return pid() + (job_.framework == Framework::kTorch && job_.has_task_queue ? 10'000 : 0);
  }
  // The framework's folder if there is one, or else the capture.
  std::string folder_name() const;
  std::string capture_name() const;  // With that folder before it.

  int64_t wall_ns(int64_t ns) const;
  int64_t uptime_ns(int64_t ns) const {
    return (86'400 + int64_t{host()} * 977) * 1'000'000'000 + ns;
  }
  uint64_t host_ticks(int64_t ns) const { return static_cast<uint64_t>(uptime_ns(ns) / 10); }
  uint64_t device_ticks(int64_t ns) const {
    return static_cast<uint64_t>(uptime_ns(ns) / kTickNs) - 1'000'003 * (uint64_t{device()} + 1);
  }

  // All files of a capture but its records.
  void write_metadata(const std::filesystem::path& capture, int64_t end_ns) const;

 private:
  std::string machine_info(bool of_device) const;
  std::string system_options() const;
  std::string recording_options(bool of_device) const;
  std::string moment(int64_t ns, bool is_start) const;

  const Job& job_;
  uint32_t rank_;
};

}  // namespace npuprof::simulate
