// The rows of a device's sampled series (model/samples.h). A rate is that of the interval which
// ends at the row's time. As in the vendor's files, a megabyte is 2^20 bytes.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "layout/sample_records.h"
#include "model/string_pool.h"

namespace npuprof::inline model {

inline constexpr double kMegabyte = 1 << 20;

struct HbmSample {
  int64_t time_ns;
  double megabytes_per_second;
  StringId direction;  // "read" or "write"
  uint8_t stack;
  bool is_write;
};

struct DdrSample {
  int64_t time_ns;
  std::array<double, 2> megabytes_per_second;  // Read, written.
};

struct LastCacheSample {
  int64_t time_ns;
  double hit_ratio, megabytes_per_second;
  StringId direction;
  uint8_t slice;
  bool is_write;
};

struct PcieSample {
  int64_t time_ns;
  std::array<PcieRecord::Range, PcieRecord::kQuantities> ranges;
  bool follows_traffic;
};

struct HccsSample {
  int64_t time_ns;
  std::array<double, 2> megabytes_per_second;  // Sent, received.
};

inline constexpr std::string_view kNicTag = "nic";
inline constexpr std::string_view kRoceTag = "roce";

struct PortSample {
  struct Direction {
    double packets_per_second, bytes_per_second;
    uint64_t packets, bytes;  // These and the next are totals since the port came up.
    uint32_t errors, dropped;
  };
  int64_t time_ns;
  uint32_t megabits_per_second;  // What the link can carry.
  uint8_t port;
  std::array<Direction, 2> directions;  // Received, sent.

  double share_of_link(double bytes_per_second) const {
    return megabits_per_second == 0 ? 0 : bytes_per_second * 8 / (megabits_per_second * kMegabyte);
  }
};

inline constexpr int8_t kWholeChip = -1;

struct QosSample {
  int64_t time_ns;
  std::array<uint32_t, 10> megabytes_per_second;
  int8_t die = kWholeChip;
};
// One for each value in use.
struct QosStream {
  StringId name;
};

struct AcceleratorSample {
  int64_t time_ns;
  // Bandwidth and then outstanding requests, each of reads and of writes.
  std::array<uint32_t, 4> levels;
  uint16_t accelerator;
};

struct SocLevelSample {
  int64_t time_ns;
  uint8_t l2_buffer, memory_agent;
};

struct ChipLinkSample {
  int64_t time_ns;
  std::array<uint64_t, 2> values;  // PA link: received, sent. PCIe: written, read.
  uint8_t link;
  bool is_pcie;
  bool is_of_die = false;  // `link` is then the die.
};

struct DieLinkSample {
  int64_t time_ns;
  double interval_ns;
  // Requests, responses, snoops and data received, then the same sent.
  std::array<uint32_t, 8> bytes;
  StringId die;

  double megabytes_per_second(size_t channel) const {
    return bytes[channel] * (1e9 / kMegabyte) / interval_ns;
  }
};

struct TranslationSample {
  uint16_t stream;
  uint32_t task;
  double hit_ratio, miss_ratio;
};

struct PageFaults {
  uint16_t stream;
  uint32_t task;
  uint64_t count;
};

// The 950 reports these with those of address translation. They end up in Device::l2_cache.
struct L2CacheCounts {
  uint16_t stream;
  uint32_t task;
  std::array<uint64_t, 8> counts;
};

struct LowPowerSample {
  static constexpr size_t kHardwareValues = 10;
  static constexpr uint8_t kDiesWithCores = 2;

  int64_t time_ns;
  std::array<uint16_t, 2 * kHardwareValues> values;  // The hardware's, then the firmware's.
  uint8_t die;

  bool has_cores() const { return die < kDiesWithCores; }
  uint16_t core_mhz() const { return values[kHardwareValues]; }
};

struct UnifiedBusSample {
  int64_t time_ns;
  std::array<uint32_t, 2> megabytes_per_second;  // Received, sent.
  uint16_t port;
};

// What each counter of a network device has grown by, in the order of NETDEV_STATS.
struct NetworkDeviceSample {
  int64_t time_ns, interval_ns;
  std::array<uint64_t, 15> counts;
};

// The 310 counts lines of its last-level cache, for one of the next two.
inline constexpr double kCacheLineBytes = 64;

struct CacheTrafficSample {
  struct Direction {
    double lines, hits;
  };
  int64_t time_ns;
  std::array<Direction, 2> directions;  // Read, written.
};

// The lines that each CPU of one kind holds. It has the tags of model/processor_rows.h.
struct CacheShareSample {
  int64_t time_ns;
  std::array<double, 8> lines;
  uint8_t cpus;
};

struct MediaEngineSample {
  int64_t time_ns;
  uint64_t busy_micros, frames;  // These and the next are totals.
  double percent_busy;
  uint16_t unit, type, engine;
};

}  // namespace npuprof::inline model
