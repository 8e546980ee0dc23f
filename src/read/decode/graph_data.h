// The host's records about models, decoded.
#pragma once

#include <cstdint>
#include <vector>

#include "base/column.h"
#include "layout/graph_records.h"

namespace npuprof::inline read {

struct RawFusion {
  uint64_t ticks;
  uint32_t thread;
  FusionInfo info;
};

struct RawStreamCapture {
  uint64_t ticks;
  StreamCapture capture;
};

struct RawCapturedOperator {
  CapturedOperator op;
  bool is_static;
  std::vector<TensorLayout> tensors;
};

struct GraphData {
  std::vector<GraphName> names;
  Column<RawFusion> fusions;
  std::vector<LogicalStream> logical_streams;
  Column<RawStreamCapture> stream_captures;
  // Runtimes write one form or the other.
  std::vector<RawCapturedOperator> short_operators, long_operators;
};

}  // namespace npuprof::inline read
