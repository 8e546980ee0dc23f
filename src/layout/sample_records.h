// What the driver samples at intervals, under device_N/data. Counts are of one interval.
//
// In collection version 1.0, `micros` count from the reading of the device's clock.
//
// In version 2.0, hbm.data and llc.data have wall time. Uptime is the device's monotonic clock,
// which dev_start.log ties to the host's; in host/ it is the host's own. pcie.data and samples of
// cores have uptime, or on the 950 ticks. Vector cores come after core 24 on the 910B, and after 35
// on the 950.
//
// The other sampled sources are text, with uptime unless noted:
// - hccs.data, nic.data, roce.data and dvpp.data: a header, then a line of running totals for each
//   sample, timed as SECONDS:NANOSECONDS.
// - netdev_stats.data: lines of 15 running totals, by the host's uptime.
// - SystemCpuUsage.data, Memory.data, host_sys_cpu.data and host_sys_mem.data: copies of /proc/stat
//   and /proc/meminfo.
// - PID-CpuUsage.data and PID-Memory.data: a process's stat and statm, with its name.
// - host_cpu.data, host_mem.data and host_network.data: each thread's stat, the program's statm,
//   and /proc/net/dev.
// - ai_ctrl_cpu.data: the output of `perf script`. info.json says which cores are control or AI
//   CPUs.
// - llc.data of the 310: the output of `perf stat`, in seconds from the clock's reading.
// - host_disk.data: the output of iotop, with a start and then a set frequency.
// - host_syscall.data and host_pthreadcall.data: the output of `perf trace` and ltrace, in those
//   tools' own times.
#pragma once

#include <array>
#include <cstdint>

#include "layout/device_records.h"
#include "layout/names.h"

namespace npuprof::inline layout {

// hbm.data and llc.data
struct EventCountRecord {
  uint64_t micros, count;
  uint32_t event, unit;
};
static_assert(sizeof(EventCountRecord) == 24);

// The same in version 2.0.
struct LaterHbmRecord {
  std::array<uint32_t, 2> unused;
  uint32_t event, unit;
  uint64_t count, wall_ns;
};
static_assert(sizeof(LaterHbmRecord) == 32);
struct LaterCacheRecord {
  uint32_t unused, count, event, unit;
  uint64_t wall_ns;
};
static_assert(sizeof(LaterCacheRecord) == 24);

inline constexpr uint32_t kMemoryReadEvent = 0;  // Of HBM and DDR. Any other is a write.
inline constexpr uint64_t kHbmBytesPerCount = 32;

// The last-level cache counts these eight events, for reads or for writes.
enum CacheEventRole : uint8_t { kCacheTraffic, kCacheHits, kCacheRequests };
inline constexpr std::array<uint32_t, 8> kCacheReadEvents = {0x00, 0x01, 0x02, 0x13,
                                                             0x20, 0x22, 0x34, 0x36};
inline constexpr std::array<uint32_t, 8> kCacheWriteEvents = {0x00, 0x01, 0x03, 0x14,
                                                              0x21, 0x23, 0x35, 0x37};
inline constexpr std::array kCacheEventRoles = {kCacheTraffic,  kCacheTraffic,  kCacheHits,
                                                kCacheHits,     kCacheRequests, kCacheHits,
                                                kCacheRequests, kCacheHits};

// ddr.data
struct DdrRecord {
  static constexpr uint32_t kAllMasters = UINT32_MAX;
  uint32_t micros;  // It wraps after 71 minutes.
  uint32_t count, event, controller, master;
};
static_assert(sizeof(DdrRecord) == 20);

// pcie.data
struct PcieRecord {
  // Latency is in nanoseconds, and the others are in bytes per microsecond.
  enum Quantity : uint8_t {
    kTxPosted,
    kTxNonPosted,
    kTxCompletion,
    kTxLatency,
    kRxPosted,
    kRxNonPosted,
    kRxCompletion,
    kQuantities
  };
  static constexpr uint32_t kNoMinimum = 0xFFFFF;  // Before any traffic.
  struct Range {
    uint32_t least, most, mean;
  };
  uint64_t uptime_ns;
  uint32_t unused;
  std::array<Range, kQuantities> ranges;
};
static_assert(sizeof(PcieRecord) == 96);

// qos.data
struct QosRecord {
  std::array<uint32_t, 4> unused;
  uint64_t ticks;
  std::array<uint32_t, 10> megabytes_per_second;  // In the order of "qosEvents" in sample.json.
};
static_assert(sizeof(QosRecord) == 64);

// stars_soc_profile.data
struct SocRecord {
  enum Function : uint8_t { kDieLink = 25, kAccelerator = 26, kChipLink = 27, kLevels = 28 };
  enum Link : uint8_t { kPcieLink = 34, kPaLink = 63 };
  static constexpr auto kRecognise = has_stars_magic;
  uint16_t function : 6, sequence : 4, link : 6;
  uint16_t magic;
  uint32_t unused_1;
  uint64_t ticks;
  uint16_t unused_2, unit;
  std::array<uint32_t, 3> unused_3;
  // kDieLink: eight 32-bit counts of bytes. kAccelerator: bandwidth and then outstanding requests,
  // each of writes and of reads. kChipLink: received or written, then sent or read.
  // kLevels: the L2 buffer's in bits 0 to 2, and the memory agent's in bits 3 to 10.
  std::array<uint64_t, 4> values;
};
static_assert(sizeof(SocRecord) == 64);

// socpmu.data, with a record for each task.
struct SocCounterRecord {
  enum Kind : uint16_t { kL2Cache = 1, kAddressTranslation = 2, kPageFaults = 4 };
  uint64_t unused;
  uint16_t task_type, stream, task, kind;
  std::array<uint64_t, 8> counts;  // In the order of "npuEvents" in sample.json.
};
static_assert(sizeof(SocCounterRecord) == 80);

// ffts_profile.data or aicore.data, when "ai_core_profiling_mode" is "sample-based".
struct CoreSampleRecord {
  uint8_t mode;
  std::array<uint8_t, 7> unused_1;
  std::array<uint64_t, kCountersPerCore> counts;
  uint64_t cycles, uptime_ns;
  uint8_t counters, core;
  std::array<uint8_t, 6> unused_2;
};
static_assert(sizeof(CoreSampleRecord) == 96);

inline constexpr uint32_t kSchedulerCpuMagic = 0xABABABAB;

inline bool has_scheduler_cpu_magic(const std::byte* bytes) {
  return load<uint32_t>(bytes) == kSchedulerCpuMagic;
}

// tscpu.data, from a scheduler with addresses of 32 or 64 bits.
template <class Address, size_t Events>
struct SchedulerCpuRecord {
  struct Event {
    uint64_t number, count;
  };
  static constexpr auto kRecognise = has_scheduler_cpu_magic;
  uint32_t magic, unused_1;
  std::array<Address, 20> stack;
  Address unused_2, address;
  uint64_t time;
  std::array<Event, Events> events;
};
using SchedulerCpuRecord32 = SchedulerCpuRecord<uint32_t, 5>;
using SchedulerCpuRecord64 = SchedulerCpuRecord<uint64_t, 7>;
static_assert(sizeof(SchedulerCpuRecord32) == 184 && sizeof(SchedulerCpuRecord64) == 304);

// The hardware events of Arm's Cortex-A55.
const NumberNames& cpu_event_names();

}  // namespace npuprof::inline layout
