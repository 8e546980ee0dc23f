#include <bit>

#include "base/distinct.h"
#include "base/sort.h"
#include "decode/host_data.h"

namespace npuprof {
namespace {

// `describe` gives a record's detail, or nothing if its content is impossible.
template <class Record, class Detail, class Describe>
void decode_node_records(SourceReader& reader, Column<NodeRecord<Detail>>& records,
                         Describe describe) {
  records.reserve(reader.most_records<Record>());
  reader.for_each<Record>([&](const Record& record) {
    if (record.level == kCommunicationLevel) {
      reader.skip_type(record.type);
      return true;
    }
    if (!reader.is_plausible(record.ticks)) return false;
    const std::optional<Detail> detail = describe(record.payload);
    if (detail) records.push_back({record.ticks, record.payload.op_name, record.thread, *detail});
    return detail.has_value();
  });
  sort_by_ticks(records);
}

}  // namespace

void decode_node_basics(SourceReader& reader, HostData& host) {
  decode_node_records<CompactRecord<NodeBasicInfo>>(
      reader, host.node_basics, [&](const NodeBasicInfo& info) {
        return NodeBasics{info.op_type,       info.core_type,        info.blocks,
                          info.partner_ratio, info.allows_hf32 != 0, reader.is_unaging()};
      });
}

void decode_node_attributes(SourceReader& reader, HostData& host) {
  decode_node_records<CompactRecord<NodeAttributes>>(
      reader, host.node_attributes, [](const NodeAttributes& info) { return info.text; });
}

void decode_node_tensors(SourceReader& reader, HostData& host) {
  using Words = std::array<uint32_t, sizeof(TensorLayout) / sizeof(uint32_t)>;
  Distinct<Words> layouts;
  decode_node_records<AdditionalRecord<TensorInfo>>(
      reader, host.node_tensors, [&](const TensorInfo& info) -> std::optional<ListRange> {
        if (info.count > info.tensors.size()) return std::nullopt;
        const auto begin = static_cast<Row>(host.tensor_lists.size());
        for (uint32_t index = 0; index < info.count; ++index) {
          auto words = std::bit_cast<Words>(info.tensors[index]);
          // What follows the shape is left-over memory.
          std::fill(std::find(words.begin() + 3, words.end(), 0), words.end(), 0);
          host.tensor_lists.push_back(layouts.add(words));
        }
        return ListRange{begin, begin + info.count};
      });
  for (const Words& words : layouts.values()) {
    host.tensors.push_back(std::bit_cast<TensorLayout>(words));
  }
}

void decode_node_contexts(SourceReader& reader, HostData& host) {
  decode_node_records<AdditionalRecord<ContextIds>>(
      reader, host.node_contexts, [&](const ContextIds& info) -> std::optional<ListRange> {
        const auto ids = info.ids;
        if (info.count > ids.size()) return std::nullopt;
        const auto begin = static_cast<Row>(host.context_lists.size());
        host.context_lists.insert(host.context_lists.end(), ids.begin(), ids.begin() + info.count);
        return ListRange{begin, begin + info.count};
      });
}

}  // namespace npuprof
