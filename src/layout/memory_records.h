// Memory use: sampled by the driver under device_N/data, or reported by the graph engine under
// host/data.
#pragma once

#include <cstdint>

#include "layout/host_records.h"
#include "layout/names.h"

namespace npuprof::inline layout {

// npu_mem.app and npu_mem.data. Times count from the reading of the device's clock.
struct MemoryUseRecord {
  enum Scope : uint32_t { kProcess = 0, kDevice = 1 };
  uint32_t short_micros;  // Up to collection version 1.0. It wraps after 71 minutes.
  uint32_t scope;
  uint64_t long_micros;  // In version 2.0.
  uint64_t ddr_bytes, hbm_bytes;
};
static_assert(sizeof(MemoryUseRecord) == 32);

// npu_module_mem.data
struct ModuleMemoryRecord {
  uint32_t module, unused;
  uint64_t host_ticks;  // The host's, though the file is the device's.
  int64_t bytes;        // Negative when the driver's count has underflowed.
};
static_assert(sizeof(ModuleMemoryRecord) == 24);

#pragma pack(push, 1)

// additional.task_memory_info. Allocations and releases pair by operator, address and device.
struct MemoryChange {
  static constexpr uint32_t kType = 6;
  uint64_t address;
  int64_t bytes;  // Negative for a release.
  uint64_t op_name;
  uint64_t allocated_bytes, reserved_bytes;  // The allocator's totals afterwards.
  uint32_t device, device_kind;
};

// additional.static_op_mem. The record without an operator holds its graph's total.
struct PlannedMemory {
  static constexpr uint32_t kType = 11;
  static constexpr uint64_t kNeverReleased = UINT32_MAX - 1;
  int64_t bytes;
  uint64_t op_name;
  uint64_t first_node, last_node;
  uint64_t graph_bytes;
  uint64_t model_name;  // Of the dynamic graph that this one is part of, or 0.
  uint32_t graph;
};

#pragma pack(pop)

static_assert(sizeof(AdditionalRecord<MemoryChange>) == 256 && sizeof(MemoryChange) == 48);
static_assert(sizeof(AdditionalRecord<PlannedMemory>) == 256 && sizeof(PlannedMemory) == 52);

// The parts of the software stack that reserve device memory.
const NumberNames& module_names();

}  // namespace npuprof::inline layout
