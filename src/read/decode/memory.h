#pragma once

#include <cstdint>

#include "base/column.h"
#include "layout/memory_records.h"
#include "read/decode/source_reader.h"

namespace npuprof::inline read {

struct HostData;
struct DeviceData;

inline constexpr std::string_view kProcessMemoryStem = "npu_mem.app";
inline constexpr std::string_view kDeviceMemoryStem = "npu_mem.data";
inline constexpr std::string_view kModuleMemoryStem = "npu_module_mem.data";

struct RawMemoryChange {
  uint64_t ticks;
  uint32_t thread;
  MemoryChange change;
};

struct RawHostMemory {
  Column<RawMemoryChange> changes;  // By time.
  Column<PlannedMemory> plan;
};

// As recorded. None of these times is in the device's ticks, so they are still unchecked.
struct RawDeviceMemory {
  Column<MemoryUseRecord> of_process, of_device;
  Column<ModuleMemoryRecord> of_modules;
};

void decode_memory_changes(SourceReader& reader, HostData& host);
void decode_memory_plan(SourceReader& reader, HostData& host);
void decode_process_memory(SourceReader& reader, DeviceData& device);
void decode_device_memory(SourceReader& reader, DeviceData& device);
void decode_module_memory(SourceReader& reader, DeviceData& device);

}  // namespace npuprof::inline read
