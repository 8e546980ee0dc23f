// One device's records, decoded. Stream and task ids are still tangled, because only the host's
// records say how to read them.
#pragma once

#include <array>
#include <cstdint>

#include "base/column.h"
#include "layout/device_records.h"
#include "layout/offload_records.h"
#include "read/decode/ai_cpu.h"
#include "read/decode/flip.h"
#include "read/decode/memory.h"
#include "read/decode/source_reader.h"

namespace npuprof::inline read {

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

inline TaskLog make_log(uint64_t ticks, TaskIds ids, unsigned type, bool is_end) {
  TaskLog log{.ticks = ticks, .ids = ids};
  log.type = type & 63U;
  log.is_end = is_end ? 1 : 0;
  return log;
}

struct RawCounters {
  uint64_t end_ticks, cycles;
  std::array<uint64_t, kMaxCounters> counts;
  TaskIds ids;
  uint32_t context;
  uint64_t span_ticks;    // Only from the 950.
  uint16_t blocks;        // Only from the 310.
  bool is_led_by_vector;  // The kernel's main core, for a block too.
  bool is_mixed;
  bool ran_on_vector;  // Of a block, or of a kernel on the 310P.
  bool overflowed;
};

// The device chose the number of blocks itself.
struct BlockCount {
  uint64_t ticks;
  SchedulerRecord::BlockCount choice;
};

struct RawStepMark {
  uint64_t ticks;
  SchedulerRecord::WideStepMark mark;
};

inline RawStepMark step_mark_of(const SchedulerRecord& record) {
  const SchedulerRecord::StepMark& mark = record.step_mark;
  return {record.ticks, {mark.index, mark.model, mark.tag, mark.stream, mark.task}};
}

struct RawBlock {
  uint64_t ticks, end_ticks;
  TaskIds ids;
  uint32_t context;
  uint16_t number;
  uint8_t core;
  bool on_vector;
};

struct RawFusionPart {
  uint64_t ticks, end_ticks;
  uint32_t task;
  uint16_t accelerator;
  uint8_t entry_type, kinds, mission;
};

// The 310's view of one run.
struct RawQueuedTask {
  uint64_t ticks, end_ticks;
  uint64_t waiting_ticks, pending_ticks;  // How long.
  TaskIds ids;
  uint16_t type;
};

struct RawCopyState {
  uint64_t ticks;
  SchedulerRecord::CopyState copy;
};

struct PowerChange {
  uint64_t ticks;
  uint32_t value;
};

// Absent if the source has no record of that quantity; a record may have no changes.
using PowerSeries = std::optional<Column<PowerChange>>;

struct DeviceData {
  Column<TaskLog> logs;  // By time.
  // Tasks that `logs` lacks: the vector core's, and what the firmware says of the AI CPU's tasks
  // and of its own.
  Column<TaskLog> vector_logs, cpu_logs, firmware_logs;
  Column<RawQueuedTask> queued_tasks;
  Column<RawCounters> task_counters;
  Column<RawCounters> vector_counters;   // Of the 310P's vector cores, with events of their own.
  Column<RawCounters> partner_counters;  // Of a mixed kernel's other kind of core.
  Column<RawBlock> counted_blocks, logged_blocks;
  Column<RawFusionPart> fusion_parts;
  uint64_t unpaired_parts = 0;  // Starts or ends that a decoder could not pair.
  std::array<Column<CcuInstructionRecord>, 2> ccu_instructions;  // By die.
  Column<Flip> flips;                                            // By time.
  Column<BlockCount> block_counts;
  Column<RawCopyState> copy_states;                  // By time.
  Column<RawStepMark> step_marks;                    // By time.
  Column<RawStepMark> model_marks, old_model_marks;  // The AI CPU's, until they join those.
  Column<L2CacheRecord> l2_cache;
  PowerSeries frequency_log;
  std::array<PowerSeries, 3> power_info;  // By PowerRecord::Quantity.
  RawDeviceMemory memory;
  RawAiCpu ai_cpu;
};

void decode_task_logs(SourceReader& reader, DeviceData& device);
void decode_counters(SourceReader& reader, DeviceData& device);
void decode_counters_and_blocks(SourceReader& reader, DeviceData& device);
void decode_scheduler_track(SourceReader& reader, DeviceData& device);
void decode_wide_logs(SourceReader& reader, DeviceData& device);
void decode_wide_counters(SourceReader& reader, DeviceData& device);
void decode_wide_scheduler_track(SourceReader& reader, DeviceData& device);
void decode_hwts_logs(SourceReader& reader, DeviceData& device);
void decode_hwts_vector_logs(SourceReader& reader, DeviceData& device);
void decode_hwts_counters(SourceReader& reader, DeviceData& device);
void decode_hwts_vector_counters(SourceReader& reader, DeviceData& device);
void decode_firmware_track(SourceReader& reader, DeviceData& device);
void decode_firmware_counters(SourceReader& reader, DeviceData& device);
void decode_first_ccu(SourceReader& reader, DeviceData& device);
void decode_second_ccu(SourceReader& reader, DeviceData& device);
void decode_l2_cache(SourceReader& reader, DeviceData& device);
void decode_frequency_log(SourceReader& reader, DeviceData& device);
void decode_power_info(SourceReader& reader, DeviceData& device);

}  // namespace npuprof::inline read
