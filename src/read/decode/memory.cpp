#include "read/decode/memory.h"

#include "base/sort.h"
#include "read/decode/device_data.h"
#include "read/decode/host_data.h"

namespace npuprof::inline read {
namespace {

// Far beyond any device, and low enough that sums cannot overflow.
constexpr int64_t kMaxBytes = int64_t{1} << 53;
constexpr uint32_t kMaxModules = 1 << 10;

bool is_size(uint64_t bytes) { return bytes <= kMaxBytes; }
bool is_difference(int64_t bytes) { return bytes >= -kMaxBytes && bytes <= kMaxBytes; }

void decode_memory_use(SourceReader& reader, Column<MemoryUseRecord>& records) {
  records.reserve(reader.most_records<MemoryUseRecord>());
  reader.for_each<MemoryUseRecord>([&](const MemoryUseRecord& record) {
    const bool is_sound = record.scope <= MemoryUseRecord::kDevice && is_size(record.ddr_bytes) &&
                          is_size(record.hbm_bytes);
    if (is_sound) records.push_back(record);
    return is_sound;
  });
}

}  // namespace

void decode_memory_changes(SourceReader& reader, HostData& host) {
  using Record = AdditionalRecord<MemoryChange>;
  Column<RawMemoryChange>& changes = host.memory.changes;
  changes.reserve(reader.most_records<Record>());
  reader.for_each<Record>([&](const Record& record) {
    const MemoryChange& change = record.payload;
    const bool is_sound = reader.is_plausible(record.ticks) && is_difference(change.bytes) &&
                          is_size(change.allocated_bytes) && is_size(change.reserved_bytes) &&
                          change.device <= UINT16_MAX;
    if (is_sound) changes.push_back({record.ticks, record.thread, change});
    return is_sound;
  });
  sort_by_ticks(changes);
}

void decode_memory_plan(SourceReader& reader, HostData& host) {
  using Record = AdditionalRecord<PlannedMemory>;
  host.memory.plan.reserve(reader.most_records<Record>());
  reader.for_each<Record>([&](const Record& record) {
    const bool is_sound = is_difference(record.payload.bytes);
    if (is_sound) host.memory.plan.push_back(record.payload);
    return is_sound;
  });
}

void decode_process_memory(SourceReader& reader, DeviceData& device) {
  decode_memory_use(reader, device.memory.of_process);
}

void decode_device_memory(SourceReader& reader, DeviceData& device) {
  decode_memory_use(reader, device.memory.of_device);
}

void decode_module_memory(SourceReader& reader, DeviceData& device) {
  Column<ModuleMemoryRecord>& records = device.memory.of_modules;
  records.reserve(reader.most_records<ModuleMemoryRecord>());
  reader.for_each<ModuleMemoryRecord>([&](const ModuleMemoryRecord& record) {
    const bool is_sound = record.module < kMaxModules && record.bytes <= kMaxBytes;
    if (is_sound) records.push_back(record);
    return is_sound;
  });
}

}  // namespace npuprof::inline read
