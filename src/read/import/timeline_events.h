// A timeline's events in short. What a slice is depends on the name of its process, which may come
// later in the file. So all of them are kept until the end.
#pragma once

#include <vector>

#include "model/trace/builder.h"
#include "read/import/timeline_processes.h"

namespace npuprof::inline read {

// What many slices have in common.
struct SliceSort {
  uint64_t process;
  uint64_t bytes;
  StringId category;
  StringId detail;  // A task's type, or an operator's shapes.
  StringId data_types, stack;

  bool operator==(const SliceSort&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const SliceSort& sort) {
    return Hash::combine(std::move(hash), sort.process, sort.bytes, sort.category, sort.detail,
                         sort.stack);
  }
};

struct KeptSlice : HostSpan {
  Row sort;
  // A task's id, an operator's sequence number, or what links a GPU's call with its kernels.
  uint32_t number;
};

struct ArrowTail {
  uint64_t arrow;
  int64_t time_ns;
  uint32_t thread;
};

struct ArrowHead {
  uint64_t arrow, process;
  int64_t time_ns;

  bool is_launch() const { return arrow % 2 == 1; }
};

// The events of one chunk of the file. Their strings are the trace's.
struct KeptEvents {
  std::vector<SliceSort> sorts;
  std::vector<KeptSlice> slices;
  std::vector<ArrowTail> tails;
  std::vector<ArrowHead> heads;
  // Each of these has its process.
  std::vector<std::pair<uint64_t, CollectiveTask>> transfers;
  std::vector<std::pair<uint64_t, Reading>> frequencies;
};

struct KeptTimeline {
  TimelineMetadata metadata;
  std::vector<KeptEvents> chunks;
  Phrase fault;  // Empty if the files are sound.
};

KeptTimeline keep_timeline(const ExportFiles::Paths& slices, TraceBuilder& builder);

}  // namespace npuprof::inline read
