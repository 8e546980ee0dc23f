// What the 950's driver writes under device_N/data, where that differs from other STARS chips.
// Task ids have 32 bits, and no record of the scheduler names a stream.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "layout/device_records.h"

namespace npuprof::inline layout {

// Queue entry types that the 950 numbers in its own way.
inline constexpr uint8_t kWideVectorEntry = 1;
inline constexpr uint8_t kWideFusionEntry = 2;
inline constexpr uint8_t kWideHostCpuEntry = 4;
inline constexpr uint8_t kWideCpuEntry = 5;
inline constexpr uint8_t kWideCcuEntry = 16;

// Where one block of a kernel ran.
struct BlockPlace {
  uint8_t context_type;
  uint8_t is_main : 1, is_mixed : 1, unused_1 : 6;  // A mixed kernel has a main kind of core.
  uint16_t unused_2;
  uint8_t on_vector_core : 1, unused_3 : 7;
  uint8_t core;
  uint16_t unused_4, sub_block, block;
  uint32_t unused_5;
};

// stars_soc.data. An odd function ends what the even one before it starts.
struct WideLogRecord {
  enum Function : uint8_t { kTaskStart = 0, kFusionStart = 22, kBlockStart = 36 };
  // One part of a fusion task. The highest bit of `kinds` says what runs it.
  struct FusionPart {
    enum Kind : uint8_t { kHostCpu, kAiCpu, kCore, kCcuOfDie0, kCcuOfDie1 };
    uint16_t kinds : 5, mission : 4, unused : 7;
    uint16_t accelerator;
  };
  static constexpr auto kRecognise = has_stars_magic;

  uint16_t function : 6, sequence : 4, entry_type : 6;
  uint16_t magic;
  uint32_t task;
  uint64_t ticks;
  union {
    BlockPlace block;
    FusionPart fusion;
  };
};
static_assert(sizeof(WideLogRecord) == 32);

// ffts_profile.data. A mixed kernel has a task record for each kind of core.
struct WideCounterRecord {
  enum Function : uint8_t { kBlock = 41, kTask = 42 };
  static constexpr auto kRecognise = has_stars_magic;

  uint16_t function : 6, sequence : 4, unused : 6;
  uint16_t magic;
  uint32_t task;
  uint64_t cycles;
  BlockPlace place;
  std::array<uint64_t, kMaxCounters> counts;
  uint64_t begin_ticks, end_ticks;
};
static_assert(sizeof(WideCounterRecord) == 128 && offsetof(WideCounterRecord, counts) == 32);

// The same file when cores are sampled.
struct WideCoreSampleRecord {
  uint8_t mode;
  std::array<uint8_t, 7> unused_1;
  std::array<uint64_t, kMaxCounters> counts;
  uint64_t cycles, ticks;
  uint8_t counters, core;
  std::array<uint8_t, 6> unused_2;
};
static_assert(sizeof(WideCoreSampleRecord) == 112);

// stars_soc_profile.data. Other functions than these are as in SocRecord.
struct WideSocRecord {
  enum Function : uint8_t { kQos = 24, kDieLink = 25, kPcieLink = 27, kLowPower = 29 };
  static constexpr size_t kFirstQosWord = 2, kFirstReceivedWord = 1, kFirstSentWord = 6;
  static constexpr auto kRecognise = has_stars_magic;

  uint16_t function : 6, sequence : 4, die : 6;
  uint16_t magic;
  uint32_t unused;
  uint64_t ticks;
  uint64_t written;  // kPcieLink only. What it read is in the first two words.
  // kLowPower: two values in each, the high half first. Ten are the hardware's, ten the firmware's.
  std::array<uint32_t, 10> words;
};
static_assert(sizeof(WideSocRecord) == 64);

// socpmu.data
struct WideSocCounterRecord {
  std::array<uint8_t, 6> unused;
  uint16_t kind, task_type, stream;
  uint32_t task;
  std::array<uint64_t, 8> counts;
};
static_assert(sizeof(WideSocCounterRecord) == 80);

// ub.data, for a port of the unified bus.
struct UnifiedBusRecord {
  std::array<uint16_t, 2> unused_1;
  uint16_t port, unused_2;
  uint64_t micros;                               // Since the reading of the device's clock.
  std::array<uint64_t, 2> megabytes_per_second;  // Received, sent.
  std::array<uint64_t, 12> unused_3;
};
static_assert(sizeof(UnifiedBusRecord) == 128);

}  // namespace npuprof::inline layout
