// What the AI CPU's scheduler writes to device_N/data/aicpu.data: "additional" records of several
// types, in the device's ticks.
//
// A kernel's record has no name. It takes that of the task which contains its end.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "layout/device_records.h"
#include "layout/fixed_text.h"
#include "layout/host_records.h"

namespace npuprof::inline layout {

inline constexpr uint16_t kAiCpuLevel = 6000;

// Fields in microseconds are on a clock of their own, and good only for differences.
struct CpuKernelTimes {
  uint64_t start_micros, start_ticks;
  uint64_t compute_micros, copy_micros, copy_end_micros;
  uint64_t end_micros, end_ticks;
  uint32_t thread, device;
  uint64_t submit_ticks, schedule_ticks, before_run_ticks, after_run_ticks;
  uint32_t kernel_type, dispatch_micros, total_micros;
  uint16_t subtask_thread;
  uint8_t version, unused;
};

struct CpuKernelInfo {
  static constexpr uint32_t kType = 0;
  TaskIds ids;
  uint32_t unused;
  CpuKernelTimes times;
};
static_assert(sizeof(CpuKernelInfo) == 120 && offsetof(CpuKernelTimes, submit_ticks) == 64);

// A batch passed a queue of the data preprocessing on the device.
struct QueueEventInfo {
  static constexpr uint32_t kType = 1;
  FixedText<16> action;
  FixedText<64> source;
  uint64_t index, queue_size;
};

// A step mark of a model that queues drive, so that no task of the scheduler sets it.
struct ModelMarkInfo {
  static constexpr uint32_t kType = 2;
  uint64_t index;
  uint32_t model;
  uint16_t tag, unused;
  uint64_t event;
};

// MindSpore's GetNext waited for a batch.
struct BatchWaitInfo {
  static constexpr uint32_t kType = 3;
  static constexpr uint32_t kGetNext = 1;
  uint32_t node, unused;
  uint64_t queue_size;
  uint64_t start_micros, end_micros;
};

// One turn of a fused kernel. Each of its phases ends as the next begins.
template <uint32_t Type, size_t Phases>
struct TurnInfo {
  static constexpr uint32_t kType = Type;
  std::array<uint64_t, Phases + 1> ticks;
  uint64_t bytes;
  uint32_t rank;
  TaskIds ids;
  uint8_t version, turns, turn;
  std::array<uint8_t, 5> unused;
};
using ServerTurnInfo = TurnInfo<4, 6>;  // Of the AI CPU's kernel, which communicates.
using CoreTurnInfo = TurnInfo<5, 2>;
static_assert(sizeof(ServerTurnInfo) == 80 && sizeof(CoreTurnInfo) == 48);

// `type` says which payload it has.
using AiCpuRecord = AdditionalRecord<std::array<std::byte, 232>>;

// DATA_PREPROCESS.AICPU, which older drivers write instead.
struct OldCpuKernelRecord {
  static constexpr uint16_t kTag = 60;
  static constexpr auto kRecognise = has_host_magic;
  uint16_t magic, tag;
  TaskIds ids;
  CpuKernelTimes times;
  uint64_t unused;
};
static_assert(sizeof(OldCpuKernelRecord) == 128);

// DATA_PREPROCESS.DP, likewise.
struct OldQueueEventRecord {
  static constexpr uint16_t kTag = 100;
  static constexpr auto kRecognise = has_host_magic;
  uint16_t magic, tag;
  uint32_t unused_1;
  uint64_t ticks;
  QueueEventInfo event;
  std::array<uint64_t, 2> unused_2;
};
static_assert(sizeof(OldQueueEventRecord) == 128);

// DATA_PREPROCESS.AICPU_MODEL, likewise.
struct OldModelMarkRecord {
  static constexpr uint16_t kTag = 61;
  static constexpr auto kRecognise = has_host_magic;
  uint16_t magic, tag;
  uint32_t unused_1;
  uint64_t ticks;
  ModelMarkInfo mark;
  std::array<uint64_t, 3> unused_2;
};
static_assert(sizeof(OldModelMarkRecord) == 64);

}  // namespace npuprof::inline layout
