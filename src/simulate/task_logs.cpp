#include "simulate/task_logs.h"

#include "layout/hwts_records.h"

namespace npuprof::simulate {
namespace {

constexpr std::string_view kTrack = "ts_track.data";
constexpr int64_t kQueuedNs = 400;

template <class Record>
void log_both_ends(Recorder& recorder, Record record, Span span) {
  record.magic = kStarsMagic;
  record.ticks = recorder.machine().device_ticks(span.start_ns);
  recorder.on_device("stars_soc.data", record);
  record.function |= 1U;
  record.ticks = recorder.machine().device_ticks(span.end_ns);
  recorder.on_device("stars_soc.data", record);
}

void log_states(Recorder& recorder, TaskIds ids, uint8_t entry_type, Span span) {
  using enum FirmwareTaskRecord::State;
  auto record = zeroed<FirmwareTaskRecord>();
  record.header = {1, FirmwareTaskRecord::kTag, sizeof record, 0};
  record.type = entry_type == kCoreEntry          ? kCoreTaskType
                : entry_type == kCpuEntry         ? kCpuTaskType
                : entry_type == kEventRecordEntry ? 2
                : entry_type == kEventWaitEntry   ? 3
                                                  : 5;  // A copy.
  record.ids = ids;
  const auto log = [&](FirmwareTaskRecord::State state, int64_t ns) {
    record.state = state;
    record.ticks = recorder.machine().device_ticks(ns);
    recorder.on_device(kTrack, record);
  };
  log(kWaiting, span.start_ns - kQueuedNs);
  if (entry_type == kEventWaitEntry && recorder.job().records_everything) {
    log(kPending, span.start_ns - kQueuedNs / 2);
  }
  log(kRunning, span.start_ns);
  log(kComplete, span.end_ns);
}

void log_task_state(Recorder& recorder, TaskIds ids, uint16_t type, uint8_t state, int64_t ns) {
  auto record = recorder.scheduler_record(SchedulerRecord::kTaskState, ns);
  record.task_state.stream = ids.stream;
  record.task_state.task = ids.task;
  record.task_state.type = type;
  record.task_state.state = state;
  recorder.on_device(kTrack, record);
}

void log_in_hwts(Recorder& recorder, TaskIds ids, uint8_t entry_type, Span span) {
  using enum SchedulerRecord::TaskState::State;
  constexpr uint8_t kHwtsSdmaEntry = 9;
  if (entry_type == kCpuEntry && recorder.chip().logs_only_core_tasks) {
    log_task_state(recorder, ids, kCpuTaskType, kStarted, span.start_ns);
    log_task_state(recorder, ids, kCpuTaskType, kEnded, span.end_ns);
    return;
  }
  auto record = zeroed<HwtsLogRecord>();
  record.entry_type = entry_type > kWriteValueEntry ? kHwtsSdmaEntry : entry_type;
  record.stream = ids.stream;
  record.task = ids.task;
  record.magic = kStarsMagic;
  const char* stem = entry_type == kVectorEntry ? "hwts.aiv_data" : "hwts.data";
  for (const int64_t ns : {span.start_ns, span.end_ns}) {
    record.sequence = recorder.next_number(stem) & 15U;
    record.ticks = recorder.machine().device_ticks(ns);
    recorder.on_device(stem, record);
    record.function = HwtsLogRecord::kEnd;
  }
}

uint8_t wide_entry(uint8_t entry_type) {
  switch (entry_type) {
    case kCpuEntry:
      return kWideCpuEntry;
    case kVectorEntry:
      return kWideVectorEntry;
    case kFusionEntry:
      return kWideFusionEntry;
    case kCcuEntry:
      return kWideCcuEntry;
    case kEventRecordEntry:
      return kNotifyRecordEntry;
    case kEventWaitEntry:
      return kNotifyWaitEntry;
    case kPcieDmaEntry:
      return kSdmaEntry;
    default:
      return entry_type;
  }
}

}  // namespace

void log_task(Recorder& recorder, TaskIds ids, uint8_t entry_type, Span span) {
  const Scheduler scheduler = recorder.chip().scheduler;
  if (scheduler == Scheduler::kFirmware) {
    log_states(recorder, ids, entry_type, span);
  } else if (scheduler == Scheduler::kHwts) {
    log_in_hwts(recorder, ids, entry_type, span);
  } else if (scheduler == Scheduler::kWideStars) {
    auto record = zeroed<WideLogRecord>();
    record.entry_type = wide_entry(entry_type) & 63U;
    log_wide(recorder, ids, record, span);
  } else {
    auto record = zeroed<TaskLogRecord>();
    record.entry_type = entry_type & 63U;
    record.ids = ids;
    log_both_ends(recorder, record, span);
  }
}

void log_subtask(Recorder& recorder, TaskIds ids, uint16_t context, uint8_t subtask_type,
                 Span span) {
  auto record = zeroed<TaskLogRecord>();
  record.function = TaskLogRecord::kSubtaskStart;
  record.ids = ids;
  record.context = context;
  record.subtask_type = subtask_type;
  log_both_ends(recorder, record, span);
}

void log_wide(Recorder& recorder, TaskIds ids, WideLogRecord start, Span span) {
  start.task = recorder.wide_id(ids);
  log_both_ends(recorder, start, span);
}

void log_firmware_task(Recorder& recorder, TaskIds ids, uint16_t type, Span span) {
  using enum SchedulerRecord::TaskState::State;
  log_task_state(recorder, ids, type, kReceived, span.start_ns);
  log_task_state(recorder, ids, type, kEnded, span.end_ns);
}

void log_firmware_copy(Recorder& recorder, TaskIds ids, Span span) {
  using enum SchedulerRecord::TaskState::State;
  for (const auto& [state, ns] :
       {std::pair(kReceived, span.start_ns - kQueuedNs), std::pair(kStarted, span.start_ns),
        std::pair(kEnded, span.end_ns)}) {
    auto record = recorder.scheduler_record(SchedulerRecord::kCopyState, ns);
    record.copy_state.ids = ids;
    record.copy_state.state = state;
    recorder.on_device(kTrack, record);
  }
}

void log_block_count(Recorder& recorder, int64_t ns, const SchedulerRecord::BlockCount& count) {
  auto record = recorder.scheduler_record(SchedulerRecord::kBlockCount, ns);
  record.block_count = count;
  recorder.on_device(kTrack, record);
}

void log_step_mark(Recorder& recorder, int64_t ns, const SchedulerRecord::StepMark& mark) {
  auto record = recorder.scheduler_record(SchedulerRecord::kStepMark, ns);
  if (recorder.chip().has_wide_ids()) {
    record.wide_step_mark = {mark.index, mark.model, mark.tag, mark.stream,
                             recorder.wide_id({mark.stream, mark.task})};
  } else {
    // Field by field, so that the padding stays zero.
    record.step_mark.index = mark.index;
    record.step_mark.model = mark.model;
    record.step_mark.stream = mark.stream;
    record.step_mark.task = mark.task;
    record.step_mark.tag = mark.tag;
  }
  recorder.on_device(kTrack, record);
}

}  // namespace npuprof::simulate
