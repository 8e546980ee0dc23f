// What torch_npu recorded on the host, decoded. Times are nanoseconds since 1970.
#pragma once

#include <cstdint>
#include <vector>

#include "base/column.h"
#include "model/graphs.h"
#include "model/string_pool.h"

namespace npuprof::torch {

// A text field that the record lacks, which is not the same as an empty one.
inline constexpr auto kAbsent = static_cast<StringId>(UINT32_MAX);

// What calls of an operator repeat, kept once. In lists, each ';' is followed by CR LF.
struct OperatorKind {
  StringId name, shapes, data_types;  // In HostTrace::words.
  StringId stack, modules, flops;     // In HostTrace::long_texts.

  bool operator==(const OperatorKind&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const OperatorKind& kind) {
    return Hash::combine(std::move(hash), kind.name, kind.shapes, kind.data_types, kind.stack,
                         kind.modules, kind.flops);
  }
};

struct OperatorCall {
  int64_t start_ns, end_ns;
  int64_t sequence;
  uint32_t thread, forward_thread;
  Row kind;
};

// The time that it took to put one item into the task queue, or to take it out and launch it.
struct QueueSpan {
  int64_t start_ns, end_ns;
  int64_t correlation;
  uint32_t thread;
  StringId label;
  Row enqueue = kNoRow;  // Of a dequeue.
};

struct PythonCall {
  int64_t start_ns, end_ns;
  uint32_t thread;
  StringId name;
  uint32_t id, parent_id;  // They count the thread's calls and returns.
  Row module;              // Counts the thread's modules of one class; kNoRow for a function.
};

struct AllocatorEvent {
  static constexpr int8_t kHost = -1;  // As `device`.
  int64_t time_ns, address, bytes;
  int64_t allocated_bytes, reserved_bytes, active_bytes;
  int64_t stream;
  uint32_t thread;
  int8_t device;
  uint8_t event;  // A MemoryRecord::Event.
  bool is_workspace, is_external;
};

struct HostTrace {
  uint32_t process = 0;
  StringPool words;  // Those that the database refers to.
  StringPool long_texts;
  std::vector<OperatorKind> kinds;
  Column<OperatorCall> operators;        // By start, outer before inner.
  Column<QueueSpan> enqueues, dequeues;  // By end.
  Column<PythonCall> python_calls;       // By thread, and then by start.
  Column<AllocatorEvent> memory;         // Of the NPU alone, by time.
  Column<Interval> collections;          // Of Python's garbage.

  const OperatorKind& kind_of(Row op) const { return kinds[operators[op].kind]; }
  std::string_view name_of(Row op) const { return words.view(kind_of(op).name); }
  bool has_events() const {
    return !operators.empty() || !enqueues.empty() || !dequeues.empty() || !python_calls.empty();
  }
};

}  // namespace npuprof::torch
