// The rows of series (model/samples.h) about processors and the programs on them: the host, a
// device's CPUs, and its AI cores.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "model/metrics.h"
#include "model/string_pool.h"

namespace npuprof::inline model {

inline constexpr std::string_view kCpuTag = "cpu";
inline constexpr std::string_view kMemoryTag = "memory";
inline constexpr std::string_view kNetworkTag = "network";
inline constexpr std::string_view kDiskTag = "disk";

// What the host has: CPUs, kilobytes, or kilobytes per second.
struct HostCapacity {
  double amount;
};

// The next two are of the profiled process, in the interval that begins at their time.
struct HostCoreSample {
  static constexpr uint32_t kMaxCores = 8192;
  static constexpr uint32_t kAllCores = kMaxCores;
  int64_t time_ns;
  double percent;
  uint32_t core;
};

struct HostUseSample {
  int64_t time_ns;
  double percent;
  std::array<double, 2> kilobytes_per_second = {};  // Disk: read, written. Network: both, none.
};

struct SystemCall {
  int64_t time_ns, duration_ns;
  uint32_t thread;
  StringId name;
};

// Clock ticks since the system started, summed over the CPUs of one kind.
struct CpuTimeSample {
  int64_t time_ns;
  std::array<double, 6> parts;  // User, system, waiting for I/O, interrupts, soft ones, idle.
  double total;
  StringId kind;
};

struct ProcessCpuSample {
  int64_t time_ns;
  double share;  // Of all CPUs, since the system started.
  uint32_t pid;
  StringId name;
};

struct SystemMemorySample {
  int64_t time_ns;
  std::array<uint64_t, 9> amounts;  // As the columns of sys_mem.
};

struct ProcessMemorySample {
  int64_t time_ns;
  std::array<uint64_t, 3> pages;  // Mapped, resident, shared.
  uint32_t pid;
  StringId name;
};

inline constexpr std::string_view kControlCpuTag = "ctrl_cpu";
inline constexpr std::string_view kAiCpuTag = "ai_cpu";
inline constexpr uint32_t kCpuCyclesEvent = 0x11;

struct CpuEventSample {
  int64_t time_ns;
  uint64_t count;
  uint32_t event;
  StringId function, module;
};

// The scheduler's samples have no time that we can place.
struct SchedulerEventCount {
  uint64_t address;
  double count;
  uint32_t event;
};

inline constexpr std::string_view kCubeTag = "AIC";
inline constexpr std::string_view kVectorTag = "AIV";

struct AiCoreSample {
  int64_t time_ns;
  uint64_t cycles;
  std::array<uint64_t, kMaxCounters> counts;
  double percent_busy;
  int16_t to_whole_micros_ns;  // On the host's monotonic clock, where the script rounds.
  uint8_t core;
};

struct AiCoreMetric {
  Metric metric;
  StringId database_name;
  double database_scale;
};

}  // namespace npuprof::inline model
