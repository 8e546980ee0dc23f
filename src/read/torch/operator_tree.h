// How operators nest.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>

#include "read/torch/host_trace.h"

namespace npuprof::torch {

// An operator deeper than this becomes a sibling of the one before it. It bounds each search.
inline constexpr size_t kDeepestNesting = 256;

// torch_npu has one tree for all threads, by time alone. That puts the backward pass, which has a
// thread of its own, under the step that waits for it.
class OperatorTree {
 public:
  explicit OperatorTree(const HostTrace& trace);

  // A parent comes before its children. It is kNoRow at the top.
  Row parent(Row op) const { return parents_[op]; }
  // The innermost operator of any thread at that time, or kNoRow.
  Row at(int64_t time_ns) const;

 private:
  const Column<OperatorCall>& operators_;
  Column<Row> parents_;
};

// The operators that `is_wanted` accepts, nested thread by thread.
class ThreadTrees {
 public:
  ThreadTrees(const HostTrace& trace, bool (*is_wanted)(std::string_view name));

  // The last operator of the thread to start at or before that time, or kNoRow.
  Row latest(uint32_t thread, int64_t time_ns) const;
  // The innermost one that starts before and ends after the interval, or kNoRow.
  Row around(uint32_t thread, Interval interval) const;

 private:
  const Column<OperatorCall>& operators_;
  absl::flat_hash_map<uint32_t, Column<Row>> by_thread_;
  Column<Row> parents_;
};

// For each kind of operator, whether its name passes the test.
std::vector<uint8_t> kinds_where(const HostTrace& trace, bool (*test)(std::string_view name));

}  // namespace npuprof::torch
