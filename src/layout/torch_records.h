// The files that torch_npu writes into FRAMEWORK/, from its release 6.0.0 on. Most hold TLV items
// (layout/tlv.h), each a fixed part and then text fields that are TLV items themselves. Times are
// the host's ticks, or monotonic nanoseconds where profiler_info has "syscnt_enable" off.
#pragma once

#include <cstdint>
#include <string_view>

namespace npuprof::torch {

#pragma pack(push, 1)

// Written when the operator ends.
struct OperatorRecord {
  static constexpr std::string_view kFile = "torch.op_range";
  static constexpr uint16_t kType = 1;
  // Lists are joined with ';'. Fields 5 to 7 describe tensors and scalars.
  enum Field : uint16_t { kName = 2, kDataTypes, kShapes, kStack = 8, kModules, kFlops };

  int64_t start_ticks, end_ticks;
  int64_t sequence;  // Shared by a forward operator and its backward ones; otherwise -1.
  uint64_t process, thread, end_thread;
  uint64_t forward_thread;  // Autograd's own number; 0 in the forward pass.
  uint8_t scope, is_async;
};
static_assert(sizeof(OperatorRecord) == 58);

// Operators put their launches into a queue, from which a thread of its own takes them.
struct QueueRecord {
  static constexpr std::string_view kFile = "torch.op_mark";
  static constexpr uint16_t kType = 2;
  enum Field : uint16_t { kName = 1 };
  enum Event : uint8_t { kEnqueueStart, kEnqueueEnd, kDequeueStart, kDequeueEnd };

  int64_t ticks;
  uint64_t event, correlation, thread, process;
};
static_assert(sizeof(QueueRecord) == 40);

struct MemoryRecord {
  static constexpr std::string_view kFile = "torch.memory_usage";
  static constexpr uint16_t kType = 3;
  static constexpr int8_t kCpu = 0, kNpu = 20;
  enum Component : uint8_t { kCache, kWorkspace };
  // A block is freed by its tensor, and stops being active once no stream uses it.
  enum Event : uint8_t { kAllocate, kFree, kDeactivate };

  int64_t address, ticks, bytes;
  int64_t allocated_bytes, reserved_bytes, active_bytes;  // The totals afterwards.
  int64_t stream;
  int8_t device_type, device;
  uint8_t component;  // Absent before release 7.1.0.
  uint8_t event, is_external;
  uint64_t thread, process;
};
static_assert(sizeof(MemoryRecord) == 77);

// The name of a Python function. That of a module is its class, kModuleMark and its address.
struct PythonNameRecord {
  static constexpr std::string_view kFile = "torch.python_tracer_hash";
  static constexpr uint16_t kType = 4;
  static constexpr std::string_view kModuleMark = "######";
  enum Field : uint16_t { kName = 1 };

  uint64_t key;
};

// These two are bare records, with no TLV around them.
struct PythonEventRecord {
  static constexpr std::string_view kFile = "torch.python_tracer_func";
  enum Event : uint8_t { kCall, kReturn, kNativeCall, kNativeReturn };

  int64_t ticks;
  uint64_t thread, process, key;
  uint8_t event;
};
static_assert(sizeof(PythonEventRecord) == 33);

struct CollectionRecord {
  static constexpr std::string_view kFile = "torch.gc_record";

  uint64_t process;
  int64_t start_ticks, end_ticks;
};
static_assert(sizeof(CollectionRecord) == 24);

#pragma pack(pop)

}  // namespace npuprof::torch
