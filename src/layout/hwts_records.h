// What the driver writes under device_N/data on chips from before the STARS scheduler: the 910A
// and 310P, whose scheduler is called HWTS, and the 310, where firmware runs the tasks.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "layout/device_records.h"

namespace npuprof::inline layout {

// hwts.data and hwts.aiv_data
struct HwtsLogRecord {
  enum Function : uint8_t { kStart = 0, kEnd = 1 };

  uint8_t function : 3, unused_1 : 1, sequence : 4;
  uint8_t entry_type;
  uint16_t magic, unused_2, task;
  uint64_t ticks;
  uint32_t stream;
  std::array<uint32_t, 11> unused_3;
};
static_assert(sizeof(HwtsLogRecord) == 64);

// aicore.data and aiVectorCore.data, with a record for each kernel. It has no time.
struct HwtsCounterRecord {
  uint8_t unused_1 : 4, sequence : 4;
  uint8_t unused_2;
  uint16_t magic, unused_3, task;
  uint64_t unused_4, cycles, unused_5;
  std::array<uint64_t, kCountersPerCore> counts;
  uint32_t stream;
  std::array<uint32_t, 7> unused_6;
};
static_assert(sizeof(HwtsCounterRecord) == 128 && offsetof(HwtsCounterRecord, stream) == 96);

// The runtime's types of task, where the firmware reports them.
inline constexpr uint16_t kCoreTaskType = 0;
inline constexpr uint16_t kCpuTaskType = 1;

// The 310's ts_track.data and aicore.data have records of several sizes, each with this start.
// SchedulerRecord is one of them.
struct FirmwareHeader {
  uint8_t mode, tag;
  uint16_t bytes;
  uint32_t unused;
};

struct FirmwareTaskRecord {
  static constexpr uint8_t kTag = 3;
  enum State : uint16_t { kWaiting = 1, kRunning = 2, kComplete = 3, kPending = 4 };

  FirmwareHeader header;
  uint16_t type, state;
  TaskIds ids;
  uint64_t ticks;
  uint32_t thread, device;
};
static_assert(sizeof(FirmwareTaskRecord) == 32);

struct FirmwareCounterRecord {
  static constexpr uint8_t kTag = 4;

  FirmwareHeader header;
  uint16_t type;
  TaskIds ids;
  uint16_t overflowed;
  uint64_t overflow_cycle;
  std::array<uint64_t, kCountersPerCore> counts;
  uint64_t cycles, ticks;
  uint16_t blocks;
  std::array<uint16_t, 3> unused;
};
static_assert(sizeof(FirmwareCounterRecord) == 112);

}  // namespace npuprof::inline layout
