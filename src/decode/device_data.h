// One device's records, decoded. Stream and task ids are still tangled, because only the host's
// records say how to read them.
#pragma once

#include <array>
#include <cstdint>

#include "base/column.h"
#include "decode/ai_cpu.h"
#include "decode/flip.h"
#include "decode/memory.h"
#include "decode/source_reader.h"
#include "format/device_records.h"

namespace npuprof {

struct TaskLog {
  uint64_t ticks;
  TaskIds ids;
  uint16_t context;
  uint8_t subtask_thread;
  uint8_t type : 6;  // Of the queue entry, or of the subtask.
  uint8_t is_subtask : 1;
  uint8_t is_end : 1;
};
static_assert(sizeof(TaskLog) == 16);

struct RawCounters {
  uint64_t end_ticks, cycles;
  std::array<uint64_t, kCountersPerCore> counts;
  TaskIds ids;
  uint32_t context;
  bool is_led_by_vector;  // The kernel's main core, for a block too.
  bool is_mixed;
  bool ran_on_vector;  // Of a block.
  bool overflowed;
};

// The device chose the number of blocks itself.
struct BlockCount {
  uint64_t ticks;
  SchedulerRecord::BlockCount choice;
};

struct RawStepMark {
  uint64_t ticks;
  SchedulerRecord::StepMark mark;
};

struct PowerChange {
  uint64_t ticks;
  uint32_t value;
};

// Absent if the source has no record of that quantity; a record may have no changes.
using PowerSeries = std::optional<Column<PowerChange>>;

struct DeviceData {
  Column<TaskLog> logs;  // By time.
  Column<RawCounters> task_counters, block_counters;
  Column<Flip> flips;  // By time.
  Column<BlockCount> block_counts;
  Column<RawStepMark> step_marks;  // By time.
  Column<L2CacheRecord> l2_cache;
  PowerSeries frequency_log;
  std::array<PowerSeries, 3> power_info;  // By PowerRecord::Quantity.
  RawDeviceMemory memory;
  RawAiCpu ai_cpu;
};

void decode_task_logs(SourceReader& reader, DeviceData& device);
void decode_counters(SourceReader& reader, DeviceData& device);
void decode_scheduler_track(SourceReader& reader, DeviceData& device);
void decode_l2_cache(SourceReader& reader, DeviceData& device);
void decode_frequency_log(SourceReader& reader, DeviceData& device);
void decode_power_info(SourceReader& reader, DeviceData& device);

}  // namespace npuprof
