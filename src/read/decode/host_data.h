// The host's records, decoded: in time order, with ticks and hashes as recorded.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/column.h"
#include "layout/device_records.h"
#include "layout/host_records.h"
#include "read/decode/communication_data.h"
#include "read/decode/dictionary.h"
#include "read/decode/flip.h"
#include "read/decode/graph_data.h"
#include "read/decode/marks.h"
#include "read/decode/memory.h"
#include "read/decode/offload_data.h"
#include "read/decode/source_reader.h"

namespace npuprof::inline read {

// All of an API record but its times.
struct CallSignature {
  uint64_t item;
  uint32_t type, thread, request;
  uint16_t level;

  bool operator==(const CallSignature&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const CallSignature& call) {
    return Hash::combine(std::move(hash), call.item + call.request,
                         uint64_t{call.type} << 32 | call.thread);
  }
};

#pragma pack(push, 4)
struct RawCall {
  uint64_t begin_ticks, end_ticks;
  Row signature;
};
#pragma pack(pop)

// How a kernel was started, which few launches differ in.
struct LaunchShape {
  uint64_t type, kernel_name;
  bool has_blocks;
  uint16_t blocks;
  uint8_t partner_ratio;
  SimtDimensions dimensions = {};  // Only with 32-bit task ids, and only SIMT kernels mean them.

  bool operator==(const LaunchShape&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const LaunchShape& shape) {
    return Hash::combine(std::move(hash), shape.kernel_name, shape.type << 16 | shape.blocks);
  }
};

struct RawLaunch {
  uint64_t ticks;
  uint32_t thread;
  Row shape;
  uint16_t device, stream, task;
  uint16_t batch;  // As recorded; drivers that report flips leave it to us.

  // Where task ids have 32 bits, there are no batches.
  uint32_t wide_task() const { return join_id({task, batch}); }
};

// A record that describes the node call around it.
template <class Detail>
struct NodeRecord {
  uint64_t ticks;
  uint64_t op_name;
  uint32_t thread;
  Detail detail;
};

struct NodeBasics {
  OperatorBasics recorded;
  bool is_static;
};

// An interval of a shared column.
struct ListRange {
  Row begin, end;
};

struct RawCopy {
  uint64_t ticks;
  uint32_t thread;
  CopyInfo info;
};

struct HostData {
  Column<RawCall> calls;  // By start; outer before inner.
  std::vector<CallSignature> signatures;

  Column<RawLaunch> launches;
  std::vector<LaunchShape> launch_shapes;
  absl::flat_hash_map<uint16_t, Column<Flip>> flips;  // By device.

  Column<NodeRecord<NodeBasics>> node_basics;
  Column<NodeRecord<uint64_t>> node_attributes;
  Column<NodeRecord<ListRange>> node_tensors;  // Into `tensor_lists`.
  Column<Row> tensor_lists;                    // Into `tensors`.
  std::vector<TensorLayout> tensors;
  Column<NodeRecord<ListRange>> node_contexts;  // Into `context_lists`.
  Column<uint32_t> context_lists;
  Column<RawCopy> copies;
  CommunicationData communication;
  GraphData graphs;
  RawHostMemory memory;
  RawMarks marks;
  OffloadData offload;

  Dictionary names;
  absl::flat_hash_map<std::pair<uint16_t, uint64_t>, std::string> type_names;  // By level and type.
  std::optional<bool> has_expanded_streams;
};

void decode_api_calls(SourceReader& reader, HostData& host);
void decode_task_tracks(SourceReader& reader, HostData& host);
void decode_wide_task_tracks(SourceReader& reader, HostData& host);
void decode_ccu_loops(SourceReader& reader, HostData& host);
void decode_ccu_waits(SourceReader& reader, HostData& host);
void decode_dpu_tasks(SourceReader& reader, HostData& host);
void decode_dpu_transfers(SourceReader& reader, HostData& host);
void decode_node_basics(SourceReader& reader, HostData& host);
void decode_node_attributes(SourceReader& reader, HostData& host);
void decode_node_tensors(SourceReader& reader, HostData& host);
void decode_node_contexts(SourceReader& reader, HostData& host);
void decode_copies(SourceReader& reader, HostData& host);
void decode_collectives(SourceReader& reader, HostData& host);
void decode_transfers(SourceReader& reader, HostData& host);
void decode_group_streams(SourceReader& reader, HostData& host);
void decode_graph_names(SourceReader& reader, HostData& host);
void decode_fusions(SourceReader& reader, HostData& host);
void decode_logical_streams(SourceReader& reader, HostData& host);
void decode_stream_captures(SourceReader& reader, HostData& host);
void decode_short_captured_operators(SourceReader& reader, HostData& host);
void decode_long_captured_operators(SourceReader& reader, HostData& host);
void decode_names(SourceReader& reader, HostData& host);
void decode_type_names(SourceReader& reader, HostData& host);
void decode_stream_spec(SourceReader& reader, HostData& host);

}  // namespace npuprof::inline read
