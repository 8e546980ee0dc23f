#include <bit>

#include "base/distinct.h"
#include "base/sort.h"
#include "read/decode/host_data.h"

namespace npuprof::inline read {
namespace {

// `describe` gives a record's detail, or nothing if its content is impossible.
// Records of the communication level, which may share the file, go to `divert`.
template <class Record, class Detail, class Describe>
void decode_node_records(SourceReader& reader, Column<NodeRecord<Detail>>& records,
                         Describe describe, std::function<bool(const Record&)> divert = {}) {
  records.reserve(reader.most_records<Record>());
  reader.for_each<Record>([&](const Record& record) {
    if (!reader.is_plausible(record.ticks)) return false;
    if (!reader.wants(record.ticks)) return true;
    if (record.level == kCommunicationLevel) {
      if (divert) return divert(record);
      reader.skip_type(record.type);
      return true;
    }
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
        return NodeBasics{info.basics, reader.is_unaging()};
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
  host.tensors.reserve(layouts.values().size());
  for (const Words& words : layouts.values()) {
    host.tensors.push_back(std::bit_cast<TensorLayout>(words));
  }
}

void decode_node_contexts(SourceReader& reader, HostData& host) {
  decode_node_records<AdditionalRecord<ContextIds>>(
      reader, host.node_contexts,
      [&](const ContextIds& info) -> std::optional<ListRange> {
        const auto ids = info.ids;
        if (info.count > ids.size()) return std::nullopt;
        const auto begin = static_cast<Row>(host.context_lists.size());
        host.context_lists.insert(host.context_lists.end(), ids.begin(), ids.begin() + info.count);
        return ListRange{begin, begin + info.count};
      },
      [&](const AdditionalRecord<ContextIds>& record) {
        const auto ids = record.payload.ids;
        if (record.payload.count != 2 || ids[0] > ids[1] || ids[1] > UINT16_MAX) return false;
        host.communication.contexts.push_back({record.ticks, record.thread,
                                               static_cast<uint16_t>(ids[0]),
                                               static_cast<uint16_t>(ids[1])});
        return true;
      });
  sort_by_ticks(host.communication.contexts);
}

}  // namespace npuprof::inline read
