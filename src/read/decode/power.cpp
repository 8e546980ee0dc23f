#include <algorithm>
#include <span>

#include "base/sort.h"
#include "read/decode/device_data.h"

namespace npuprof::inline read {
namespace {

bool add_changes(const SourceReader& reader, const PowerRecord& record, PowerSeries& series) {
  if (record.count > record.changes.size()) return false;
  const auto changes = std::span(record.changes).first(record.count);
  if (!std::all_of(changes.begin(), changes.end(),
                   [&](const auto& change) { return reader.is_plausible(change.ticks); })) {
    return false;
  }
  if (!series) series.emplace();
  for (const auto& change : changes) series->push_back({change.ticks, change.value});
  return true;
}

}  // namespace

void decode_frequency_log(SourceReader& reader, DeviceData& device) {
  reader.for_each<PowerRecord>(
      [&](const PowerRecord& record) { return add_changes(reader, record, device.frequency_log); });
  if (device.frequency_log) sort_by_ticks(*device.frequency_log);
}

void decode_power_info(SourceReader& reader, DeviceData& device) {
  reader.for_each<PowerRecord>([&](const PowerRecord& record) {
    return record.quantity < device.power_info.size() &&
           add_changes(reader, record, device.power_info[record.quantity]);
  });
  for (PowerSeries& series : device.power_info) {
    if (series) sort_by_ticks(*series);
  }
}

}  // namespace npuprof::inline read
