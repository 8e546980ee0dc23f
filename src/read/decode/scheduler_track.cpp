#include "base/sort.h"
#include "layout/hwts_records.h"
#include "read/decode/device_data.h"

namespace npuprof::inline read {
namespace {

// Loading, running and updating a model, and calling the host back.
bool is_run_by_firmware(uint16_t type) {
  return type == 12 || type == 13 || type == 72 || type == 101 || type == 116;
}

void add_state(const SchedulerRecord& record, DeviceData& device) {
  using enum SchedulerRecord::TaskState::State;
  const auto [stream, task, type, state] = record.task_state;
  const auto add = [&, ids = TaskIds{stream, task}](Column<TaskLog>& logs, uint8_t entry,
                                                    bool is_end) {
    logs.push_back(make_log(record.ticks, ids, entry, is_end));
  };
  if (type == kCpuTaskType && (state == kStarted || state == kEnded)) {
    add(device.cpu_logs, kCpuEntry, state == kEnded);
  } else if (is_run_by_firmware(type) && (state == kReceived || state == kEnded)) {
    add(device.firmware_logs, kUntypedEntry, state == kEnded);
  }
}

void decode(SourceReader& reader, bool has_wide_ids, DeviceData& device) {
  using enum SchedulerRecord::Tag;
  reader.for_each<SchedulerRecord>([&](const SchedulerRecord& record) {
    if (record.tag != kFlip && record.tag != kBlockCount && record.tag != kStepMark &&
        record.tag != kTaskState && record.tag != kCopyState) {
      reader.skip_type(record.tag);
      return true;
    }
    if (!reader.is_plausible(record.ticks)) return false;
    if (record.tag == kFlip) {
      const SchedulerRecord::Flip& flip = record.flip;
      device.flips.push_back({record.ticks, flip.stream, flip.task, flip.number});
    } else if (record.tag == kStepMark) {
      device.step_marks.push_back(has_wide_ids ? RawStepMark{record.ticks, record.wide_step_mark}
                                               : step_mark_of(record));
    } else if (record.tag == kTaskState) {
      add_state(record, device);
    } else if (record.tag == kCopyState) {
      device.copy_states.push_back({record.ticks, record.copy_state});
    } else if (reader.wants(record.ticks)) {
      device.block_counts.push_back({record.ticks, record.block_count});
    }
    return true;
  });
  sort_by_ticks(device.flips);
  sort_by_ticks(device.step_marks);
  sort_by_ticks(device.copy_states);
}

}  // namespace

void decode_scheduler_track(SourceReader& reader, DeviceData& device) {
  decode(reader, false, device);
}

void decode_wide_scheduler_track(SourceReader& reader, DeviceData& device) {
  decode(reader, true, device);
}

}  // namespace npuprof::inline read
