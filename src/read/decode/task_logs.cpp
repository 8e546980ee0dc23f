#include <variant>

#include "base/sort.h"
#include "read/decode/device_data.h"
#include "read/decode/in_parts.h"

namespace npuprof::inline read {

namespace {

template <class Logs>
std::monostate decode_logs(SourceReader& reader, Logs& logs) {
  using enum TaskLogRecord::Function;
  reader.for_each<TaskLogRecord>([&](const TaskLogRecord& record) {
    const bool is_subtask = record.function == kSubtaskStart || record.function == kSubtaskEnd;
    if (!is_subtask && record.function != kStart && record.function != kEnd) {
      reader.skip_type(record.function);
      return true;
    }
    if (!reader.is_plausible(record.ticks)) return false;
    if (!reader.wants(record.ticks)) return true;
    TaskLog log =
        make_log(record.ticks, record.ids, is_subtask ? record.subtask_type : record.entry_type,
                 (record.function & 1U) != 0);
    if (is_subtask) {
      log.is_subtask = 1;
      log.context = record.context;
      log.subtask_thread = static_cast<uint8_t>(record.subtask_thread);
    }
    logs.push_back(log);
    return true;
  });
  return {};
}

}  // namespace

void decode_task_logs(SourceReader& reader, DeviceData& device) {
  decode_in_parts<TaskLogRecord>(
      reader, device.logs, [](SourceReader& part, auto& logs) { return decode_logs(part, logs); });
  sort_by_ticks(device.logs);
}

}  // namespace npuprof::inline read
