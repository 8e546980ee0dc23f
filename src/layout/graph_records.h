// What the graph engine and the runtime write under host/data about models: graphs that are
// loaded or captured once, and run many times.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "layout/host_records.h"

namespace npuprof::inline layout {

#pragma pack(push, 1)

struct GraphName {
  uint64_t name;
  uint32_t graph, model;
};

// Reported inside the call that loads the model.
struct FusionInfo {
  uint64_t op_name;
  uint32_t count;
  std::array<uint64_t, 5> bytes;  // Input, output, weights, workspace, total.
  std::array<uint64_t, 8> original_ops;
};

// A stream of a graph that was too long for one of the device's, and the streams that it became.
struct LogicalStream {
  uint32_t id, count;
  std::array<uint32_t, 56> streams;
};

// From its start on, what is launched on `original_stream` goes into the model instead.
struct StreamCapture {
  enum Status : uint16_t { kStart = 0, kEnd = 1 };
  uint16_t status, model_stream, original_stream, model, device;
};

// The operator of a captured kernel. Its tensors follow.
struct CapturedOperator {
  uint32_t model, device, stream, task, core_type;
  uint16_t blocks, partner_ratio;
  uint64_t op_name, op_type, attributes, unused;
  uint32_t allows_hf32, tensor_count;
};

// In "additional" files. In "variable" files a record is as long as its tensors need.
struct ShortCapturedOperator {
  CapturedOperator op;
  std::array<TensorLayout, 3> tensors;
};

#pragma pack(pop)

static_assert(sizeof(AdditionalRecord<FusionInfo>) == 256 && offsetof(FusionInfo, bytes) == 12);
static_assert(sizeof(AdditionalRecord<LogicalStream>) == 256);
static_assert(sizeof(AdditionalRecord<ShortCapturedOperator>) == 256);
static_assert(sizeof(CapturedOperator) == 64 && offsetof(CapturedOperator, op_name) == 24);

}  // namespace npuprof::inline layout
