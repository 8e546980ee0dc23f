// The logs and counters of the 910A and 310P.
#include "base/sort.h"
#include "layout/hwts_records.h"
#include "model/profile.h"
#include "read/decode/device_data.h"

namespace npuprof::inline read {
namespace {

void decode_logs(SourceReader& reader, Column<TaskLog>& logs) {
  logs.reserve(reader.most_records<HwtsLogRecord>());
  reader.for_each<HwtsLogRecord>([&](const HwtsLogRecord& record) {
    if (record.function > HwtsLogRecord::kEnd) {
      reader.skip_type(record.function);
      return true;
    }
    // These records have no mark that the vendor relies on, so zeros would pass for a start.
    if (record.ticks == 0 || !reader.is_plausible(record.ticks)) return false;
    logs.push_back(make_log(record.ticks, {static_cast<uint16_t>(record.stream), record.task},
                            std::min(record.entry_type, kUntypedEntry),
                            record.function == HwtsLogRecord::kEnd));
    return true;
  });
  sort_by_ticks(logs);
}

void decode_core_counters(SourceReader& reader, bool on_vector, Column<RawCounters>& counters) {
  counters.reserve(reader.most_records<HwtsCounterRecord>());
  reader.for_each<HwtsCounterRecord>([&](const HwtsCounterRecord& record) {
    counters.push_back({.cycles = record.cycles,
                        .counts = all_counts(record.counts),
                        .ids = {static_cast<uint16_t>(record.stream), record.task},
                        .context = kNoContext,
                        .ran_on_vector = on_vector});
    return true;
  });
}

}  // namespace

void decode_hwts_logs(SourceReader& reader, DeviceData& device) {
  decode_logs(reader, device.logs);
}

void decode_hwts_vector_logs(SourceReader& reader, DeviceData& device) {
  decode_logs(reader, device.vector_logs);
}

void decode_hwts_counters(SourceReader& reader, DeviceData& device) {
  decode_core_counters(reader, false, device.task_counters);
}

void decode_hwts_vector_counters(SourceReader& reader, DeviceData& device) {
  decode_core_counters(reader, true, device.vector_counters);
}

}  // namespace npuprof::inline read
