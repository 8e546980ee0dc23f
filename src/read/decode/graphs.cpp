#include <cstring>

#include "base/sort.h"
#include "read/decode/host_data.h"

namespace npuprof::inline read {
namespace {

size_t measure_variable(const std::byte* header) {
  constexpr uint32_t kLargestPayload = 1 << 20;
  const auto size = load<uint32_t>(header + offsetof(CompactRecord<char>, payload_bytes));
  return has_host_magic(header) && size <= kLargestPayload ? kInfoHeaderBytes + size : 0;
}

}  // namespace

void decode_graph_names(SourceReader& reader, HostData& host) {
  reader.for_each<AdditionalRecord<GraphName>>([&](const auto& record) {
    host.graphs.names.push_back(record.payload);
    return true;
  });
}

void decode_fusions(SourceReader& reader, HostData& host) {
  reader.for_each<AdditionalRecord<FusionInfo>>([&](const auto& record) {
    if (!reader.is_plausible(record.ticks)) return false;
    host.graphs.fusions.push_back({record.ticks, record.thread, record.payload});
    return true;
  });
  sort_by_ticks(host.graphs.fusions);
}

void decode_logical_streams(SourceReader& reader, HostData& host) {
  reader.for_each<AdditionalRecord<LogicalStream>>([&](const auto& record) {
    const LogicalStream logical = record.payload;
    if (logical.count > logical.streams.size()) return false;
    host.graphs.logical_streams.push_back(logical);
    return true;
  });
}

void decode_stream_captures(SourceReader& reader, HostData& host) {
  reader.for_each<CompactRecord<StreamCapture>>([&](const auto& record) {
    if (record.payload.status > StreamCapture::kEnd) return false;
    host.graphs.stream_captures.push_back({record.ticks, record.payload});
    return true;
  });
  sort_by_ticks(host.graphs.stream_captures);
}

void decode_short_captured_operators(SourceReader& reader, HostData& host) {
  reader.for_each<AdditionalRecord<ShortCapturedOperator>>([&](const auto& record) {
    const auto [op, tensors] = ShortCapturedOperator(record.payload);
    if (op.tensor_count > tensors.size()) return false;
    host.graphs.short_operators.push_back(
        {op, reader.is_unaging(), {tensors.begin(), tensors.begin() + op.tensor_count}});
    return true;
  });
}

void decode_long_captured_operators(SourceReader& reader, HostData& host) {
  reader.for_each_sized(
      {kInfoHeaderBytes, measure_variable}, [&](std::span<const std::byte> record) {
        std::span<const std::byte> payload = record.subspan(kInfoHeaderBytes);
        if (payload.size() < sizeof(CapturedOperator)) return false;
        const auto op = load<CapturedOperator>(payload.data());
        payload = payload.subspan(sizeof op);
        if (payload.size() != op.tensor_count * sizeof(TensorLayout)) return false;
        std::vector<TensorLayout> tensors;
        for (; !payload.empty(); payload = payload.subspan(sizeof(TensorLayout))) {
          tensors.push_back(load<TensorLayout>(payload.data()));
        }
        host.graphs.long_operators.push_back({op, reader.is_unaging(), std::move(tensors)});
        return true;
      });
}

}  // namespace npuprof::inline read
