// The 310, whose firmware reports each state that a task passes.
#include <absl/container/flat_hash_map.h>

#include "base/sort.h"
#include "layout/hwts_records.h"
#include "model/profile.h"
#include "read/decode/device_data.h"

namespace npuprof::inline read {
namespace {

size_t measure(const std::byte* bytes) {
  constexpr uint8_t kLastTag = 15;
  constexpr size_t kLargestRecord = 1024;
  const auto header = load<FirmwareHeader>(bytes);
  const bool is_sound = header.tag >= FirmwareTaskRecord::kTag && header.tag <= kLastTag &&
                        header.bytes >= sizeof header && header.bytes <= kLargestRecord &&
                        header.bytes % 4 == 0;
  return is_sound ? header.bytes : 0;
}

// `accept(tag, bytes)`
template <class Accept>
void for_each_record(SourceReader& reader, Accept accept) {
  reader.for_each_sized({sizeof(FirmwareHeader), measure}, [&](std::span<const std::byte> bytes) {
    return accept(load<FirmwareHeader>(bytes.data()).tag, bytes);
  });
}

template <class Record>
std::optional<Record> timed(const SourceReader& reader, std::span<const std::byte> bytes) {
  if (bytes.size() != sizeof(Record)) return std::nullopt;
  const auto record = load<Record>(bytes.data());
  return reader.is_plausible(record.ticks) ? std::optional(record) : std::nullopt;
}

struct States {
  std::optional<uint64_t> waiting, pending, running;
};

void add_run(const FirmwareTaskRecord& end, const States& states, DeviceData& device) {
  // A task that only waits for another is never said to run.
  const auto start = states.running ? states.running : states.pending;
  const uint8_t entry = end.type == kCoreTaskType  ? kCoreEntry
                        : end.type == kCpuTaskType ? kCpuEntry
                                                   : kUntypedEntry;
  if (start) {
    device.logs.push_back(make_log(*start, end.ids, entry, false));
    const uint64_t waiting = *start - std::min(*start, states.waiting.value_or(*start));
    device.queued_tasks.push_back({*start, end.ticks, waiting,
                                   end.ticks - states.pending.value_or(end.ticks), end.ids,
                                   end.type});
  }
  device.logs.push_back(make_log(end.ticks, end.ids, entry, true));
}

void follow_states(const Column<FirmwareTaskRecord>& records, DeviceData& device) {
  absl::flat_hash_map<uint32_t, States> open;
  for (const FirmwareTaskRecord& record : records) {
    const uint32_t key = join_id(record.ids);
    if (record.state == FirmwareTaskRecord::kWaiting) open[key].waiting = record.ticks;
    if (record.state == FirmwareTaskRecord::kPending) open[key].pending = record.ticks;
    if (record.state == FirmwareTaskRecord::kRunning) open[key].running = record.ticks;
    if (record.state != FirmwareTaskRecord::kComplete) continue;
    add_run(record, open[key], device);
    open.erase(key);
  }
  for (const auto& [key, states] : open) device.unpaired_parts += states.running ? 1 : 0;
}

}  // namespace

void decode_firmware_track(SourceReader& reader, DeviceData& device) {
  Column<FirmwareTaskRecord> states;
  states.reserve(reader.most_records<FirmwareTaskRecord>());
  for_each_record(reader, [&](uint8_t tag, std::span<const std::byte> bytes) {
    if (tag == FirmwareTaskRecord::kTag) {
      const auto record = timed<FirmwareTaskRecord>(reader, bytes);
      if (record) states.push_back(*record);
      return record.has_value();
    }
    if (tag == SchedulerRecord::kStepMark) {
      const auto record = timed<SchedulerRecord>(reader, bytes);
      if (record) device.step_marks.push_back(step_mark_of(*record));
      return record.has_value();
    }
    if (tag == SchedulerRecord::kCopyState) {
      const auto record = timed<SchedulerRecord>(reader, bytes);
      if (record) device.copy_states.push_back({record->ticks, record->copy_state});
      return record.has_value();
    }
    reader.skip_type(tag);
    return true;
  });
  sort_by_ticks(device.copy_states);
  sort_by_ticks(states);
  follow_states(states, device);
  sort_by_ticks(device.logs);
  sort_by_ticks(device.queued_tasks);
  sort_by_ticks(device.step_marks);
}

void decode_firmware_counters(SourceReader& reader, DeviceData& device) {
  device.task_counters.reserve(reader.most_records<FirmwareCounterRecord>());
  for_each_record(reader, [&](uint8_t tag, std::span<const std::byte> bytes) {
    if (tag != FirmwareCounterRecord::kTag) {
      reader.skip_type(tag);
      return true;
    }
    if (bytes.size() != sizeof(FirmwareCounterRecord)) return false;
    const auto record = load<FirmwareCounterRecord>(bytes.data());
    device.task_counters.push_back({.cycles = record.cycles,
                                    .counts = all_counts(record.counts),
                                    .ids = record.ids,
                                    .context = kNoContext,
                                    .blocks = record.blocks});
    return true;
  });
}

}  // namespace npuprof::inline read
