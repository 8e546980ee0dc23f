// What a device's scheduler logs, in the form of each chip.
#pragma once

#include <cstdint>

#include "layout/wide_records.h"
#include "simulate/recorder.h"

namespace npuprof::simulate {

// In place of an entry type, for what only the 950 runs.
inline constexpr uint8_t kFusionEntry = 61;
inline constexpr uint8_t kCcuEntry = 62;

// `entry_type` is the 910B's.
void log_task(Recorder& recorder, TaskIds ids, uint8_t entry_type, Span span);
void log_subtask(Recorder& recorder, TaskIds ids, uint16_t context, uint8_t subtask_type,
                 Span span);
// `start` has the function, and whatever says which part of the task it is.
void log_wide(Recorder& recorder, TaskIds ids, WideLogRecord start, Span span);
// Of a task that the firmware runs itself. `type` is the runtime's.
void log_firmware_task(Recorder& recorder, TaskIds ids, uint16_t type, Span span);
void log_firmware_copy(Recorder& recorder, TaskIds ids, Span span);
// The scheduler says how many blocks it gave a kernel whose tiling ran on the device.
void log_block_count(Recorder& recorder, int64_t ns, const SchedulerRecord::BlockCount& count);
void log_step_mark(Recorder& recorder, int64_t ns, const SchedulerRecord::StepMark& mark);

}  // namespace npuprof::simulate
