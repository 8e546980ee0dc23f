// Memory use. Each series is in time order.
#pragma once

#include <cstdint>

#include "base/column.h"
#include "model/string_pool.h"

namespace npuprof::inline model {

struct MemorySample {
  int64_t time_ns;
  int64_t ddr_bytes, hbm_bytes;
  bool is_of_process;  // Otherwise of the whole device.
};

struct ModuleSample {
  static constexpr int64_t kUnknown = -1;
  int64_t time_ns;
  int64_t reserved_bytes;
  uint32_t module;
};

struct DeviceMemory {
  Column<MemorySample> samples;
  Column<ModuleSample> modules;
};

// The graph engine allocated or released an operator's memory.
struct MemoryEvent {
  int64_t time_ns;
  uint64_t address;
  int64_t bytes;                            // Negative for a release.
  int64_t allocated_bytes, reserved_bytes;  // The totals afterwards.
  StringId op_name;
  uint32_t thread;
  uint16_t device_id;
  bool has_name;  // Otherwise `op_name` is the recorded number.
};

// Memory that the compiler of a static graph set aside, from one of its nodes to another.
struct PlannedBlock {
  StringId op_name, model_name;
  uint32_t graph;
  uint64_t first_node, last_node;
  int64_t bytes;
};

struct OperatorMemory {
  Column<MemoryEvent> events;
  Column<PlannedBlock> plan;  // As recorded; it has no times.
};

// Words that the database refers to by id. They are in the pool if there is such data.
inline constexpr std::string_view kProcessScope = "app";
inline constexpr std::string_view kDeviceScope = "device";
inline constexpr std::string_view kGraphEngine = "GE";
inline constexpr std::string_view kAllocate = "allocate";
inline constexpr std::string_view kRelease = "release";

}  // namespace npuprof::inline model
