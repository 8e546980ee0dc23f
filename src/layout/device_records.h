// What the driver writes under device_N/data, on chips with the STARS scheduler.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "layout/record.h"

namespace npuprof::inline layout {

inline constexpr uint16_t kStarsMagic = 0x6BD3;
inline constexpr size_t kCountersPerCore = 8;
inline constexpr size_t kMaxCounters = 10;  // The 950's cores have two more.

// What runs a chip's tasks, which decides the layout of its logs.
enum class Scheduler : uint8_t {
  kFirmware,   // layout/hwts_records.h
  kHwts,       // Likewise.
  kStars,      // This file.
  kWideStars,  // layout/wide_records.h
};

inline bool has_stars_magic(const std::byte* bytes) {
  return load<uint16_t>(bytes + 2) == kStarsMagic;
}

struct TaskIds {
  uint16_t stream, task;
};

// With Scheduler::kWideStars, one task id fills both fields, and only the host knows the stream.
constexpr TaskIds split_id(uint32_t task) {
  return {static_cast<uint16_t>(task), static_cast<uint16_t>(task >> 16)};
}
constexpr uint32_t join_id(TaskIds halves) { return uint32_t{halves.task} << 16 | halves.stream; }

// Queue entry types that have a rule of their own. layout/names.h names them all.
inline constexpr uint8_t kCoreEntry = 0;
inline constexpr uint8_t kCpuEntry = 1;
inline constexpr uint8_t kVectorEntry = 2;
inline constexpr uint8_t kPlaceholderEntry = 3;
inline constexpr uint8_t kEventRecordEntry = 4;
inline constexpr uint8_t kEventWaitEntry = 5;
inline constexpr uint8_t kNotifyRecordEntry = 6;
inline constexpr uint8_t kNotifyWaitEntry = 7;
inline constexpr uint8_t kWriteValueEntry = 8;
inline constexpr uint8_t kSdmaEntry = 11;
inline constexpr uint8_t kPcieDmaEntry = 17;
inline constexpr uint8_t kCoreSignalEntry = 20;  // Waits for a running kernel, or signals to it.
inline constexpr uint8_t kUntypedEntry = 63;     // Ours, for logs that give no type.

// Subtask types likewise.
inline constexpr uint8_t kCubeSubtask = 0;
inline constexpr uint8_t kVectorSubtask = 1;
inline constexpr uint8_t kNotifyWaitSubtask = 3;
inline constexpr uint8_t kNotifyRecordSubtask = 4;
inline constexpr uint8_t kMixedCubeSubtask = 6;
inline constexpr uint8_t kMixedVectorSubtask = 7;
inline constexpr uint8_t kSdmaSubtask = 8;

// Flag bits in the stream field say that the two fields have traded some of their bits.
constexpr TaskIds untangle(TaskIds raw, bool expanded_streams, uint8_t entry_type = kCoreEntry) {
  const auto ids = [](unsigned stream, unsigned task) {
    return TaskIds{static_cast<uint16_t>(stream), static_cast<uint16_t>(task)};
  };
  if (expanded_streams) {
    const bool never_traded = entry_type == kPlaceholderEntry || entry_type == kEventRecordEntry;
    if (never_traded || (raw.stream & 0x8000U) == 0) return ids(raw.stream & 0x7FFFU, raw.task);
    return ids(raw.task & 0x7FFFU, (raw.task & 0x8000U) | (raw.stream & 0x7FFFU));
  }
  if ((raw.stream & 0x1000U) != 0) {
    return ids(raw.stream & 0x7FFU, (raw.task & 0x1FFFU) | (raw.stream & 0xE000U));
  }
  if ((raw.stream & 0x2000U) != 0) {
    return ids(raw.task & 0x7FFU, (raw.stream & 0xFFFU) | (raw.task & 0xF000U));
  }
  return ids(raw.stream & 0x7FFU, raw.task);
}

struct TaskLogRecord {
  enum Function : uint8_t { kStart = 0, kEnd = 1, kSubtaskStart = 34, kSubtaskEnd = 35 };
  static constexpr auto kRecognise = has_stars_magic;
  uint16_t function : 6, sequence : 4, entry_type : 6;
  uint16_t magic;
  TaskIds ids;
  uint64_t ticks;
  uint8_t subtask_type, unused_1;
  uint16_t context, unused_2, subtask_thread;
  std::array<std::byte, 40> unused_3;
};
static_assert(sizeof(TaskLogRecord) == 64 && offsetof(TaskLogRecord, context) == 18);

struct CounterRecord {
  enum Function : uint8_t { kTask = 40, kBlock = 41 };
  enum Dispatch : uint8_t { kCube = 0, kVector = 1, kBySubtask = 4 };
  static constexpr auto kRecognise = has_stars_magic;
  uint16_t function : 6, sequence : 4, unused_1 : 6;
  uint16_t magic;
  TaskIds ids;
  uint64_t unused_2;
  uint16_t subtask_type : 8, unused_3 : 2, overflowed : 1, unused_4 : 5;
  uint16_t context;
  uint16_t on_vector_core : 1, core : 7, unused_5 : 5, dispatch : 3;
  std::array<std::byte, 8> unused_6;
  uint16_t block;
  uint64_t cycles, unused_7;
  std::array<uint64_t, kCountersPerCore> counts;
  uint64_t begin_ticks, end_ticks;
};
static_assert(sizeof(CounterRecord) == 128 && offsetof(CounterRecord, cycles) == 32);

struct SchedulerRecord {
  enum Tag : uint8_t {
    kStepMark = 10,
    kCopyState = 11,
    kTaskState = 12,
    kFlip = 14,
    kBlockCount = 15
  };
  struct Flip {
    uint16_t stream, number, unused, task;
  };
  struct BlockCount {
    uint16_t stream, task, blocks, partner_ratio;
  };
  struct StepMark {
    uint64_t index, model;
    uint16_t stream, task, tag;
  };
  struct WideStepMark {
    uint64_t index, model;
    uint16_t tag, stream;
    uint32_t task;
  };
  // Of a task that the firmware runs itself, and that hwts.data therefore lacks.
  struct TaskState {
    enum State : uint8_t { kReceived, kStarted, kEnded };
    uint16_t stream, task;
    uint16_t type;  // The runtime's.
    uint8_t state;
  };
  // Of a copy that the firmware makes.
  struct CopyState {
    TaskIds ids;
    uint8_t state;  // As in TaskState.
  };
  static bool has_own_size(const std::byte* bytes) { return load<uint16_t>(bytes + 2) == 40; }
  static constexpr auto kRecognise = has_own_size;
  uint8_t mode, tag;
  uint16_t bytes;
  uint32_t unused;
  uint64_t ticks;
  union {
    Flip flip;
    BlockCount block_count;
    StepMark step_mark;
    WideStepMark wide_step_mark;
    TaskState task_state;
    CopyState copy_state;
    std::array<std::byte, 24> space;
  };
};
static_assert(sizeof(SchedulerRecord) == 40);

// What a step mark's tag says. In the ranges, an even tag starts an interval and an odd one ends
// it.
enum StepTag : uint16_t {
  kModelStartTag = 0,
  kModelEndTag = 1,
  kForwardStartTag = 2,
  kBackwardEndTag = 3,
  kIterationEndTag = 4,
  kFirstReduceTag = 10000,  // Reductions of gradients.
  kFirstFetchTag = 20000,   // Fetches of a batch.
  kStepStartTag = 60000,    // A step that the program marked.
  kStepEndTag = 60001,
};

// It has no time, so the Nth record with these ids belongs to the Nth kernel with them. The same
// goes for aicore.data and socpmu.data.
struct L2CacheRecord {
  uint16_t task_type;
  TaskIds ids;
  uint16_t unused;
  std::array<uint64_t, kCountersPerCore> counts;
};
static_assert(sizeof(L2CacheRecord) == 72);

struct PowerRecord {
  enum Quantity : uint32_t { kCoreMhz = 0, kCoreMillivolts = 1, kBusMillivolts = 2 };
  struct Change {
    uint64_t ticks;
    uint32_t value, unused;
  };
  uint32_t count;
  uint32_t quantity;  // Unused in lpmFreqConv, which holds only frequencies.
  std::array<Change, 55> changes;
};
static_assert(sizeof(PowerRecord) == 888);

}  // namespace npuprof::inline layout
