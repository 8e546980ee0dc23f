// A device's kernels as one sequence of symbols, in which steps, layers and fusion patterns are
// sought.
#pragma once

#include "model/trace/repeats.h"
#include "model/trace/trace.h"

namespace npuprof::inline model {

// It has the kernels of the busiest stream, since others interleave with it differently each time.
// But where other streams take turns with it, as those of graphs do, their kernels count too.
class KernelSequence {
 public:
  // It must not outlive the trace. Only the kernels that start within `span` are taken.
  explicit KernelSequence(const Trace& trace, Interval span = {INT64_MIN, INT64_MAX});

  size_t size() const { return rows.size(); }
  const Work& kernel(size_t index) const { return trace_.kernels[rows[index]]; }
  // The index of the first kernel that starts at that time or later.
  size_t first_at(int64_t time_ns) const;
  Symbols in(Interval span) const;

  Column<Row> rows;
  Column<uint32_t> symbols;  // Types, because a graph gives each layer's kernels other names.

 private:
  const Trace& trace_;
};

}  // namespace npuprof::inline model
