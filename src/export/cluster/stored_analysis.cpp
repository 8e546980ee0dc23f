// The bytes of each list follow its length.
#include "export/cluster/stored_analysis.h"

#include <span>

namespace npuprof::inline exporting {
namespace {

// Calls `visit(list, is_wanted)` in the stored order.
template <class Analysis, class Strings, class Visit>
void for_each_list(Analysis& analysis, Strings& strings, AnalysisParts parts, Visit visit) {
  visit(strings.bytes, true);
  visit(strings.starts, true);
  visit(analysis.steps, true);
  visit(analysis.distributed_args, true);
  visit(analysis.parallel_group_info, true);
  visit(analysis.collectives, parts.collectives);
  visit(analysis.media, parts.media);
  visit(analysis.links, parts.links);
}

}  // namespace

std::string store_analysis(const RankAnalysis& analysis) {
  StringList strings{{}, {0}};
  for (size_t id = 0; id < analysis.strings.size(); ++id) {
    strings.bytes += analysis.strings.view(static_cast<StringId>(id));
    strings.starts.push_back(strings.bytes.size());
  }
  size_t size = 0;
  for_each_list(analysis, strings, {}, [&](const auto& list, bool /*is_wanted*/) {
    size += sizeof(uint64_t) + std::span(list).size_bytes();
  });
  std::string bytes;
  bytes.reserve(size);
  for_each_list(analysis, strings, {}, [&](const auto& list, bool /*is_wanted*/) {
    const uint64_t length = list.size();
    bytes.append(reinterpret_cast<const char*>(&length), sizeof length);
    if (length > 0)
      bytes.append(reinterpret_cast<const char*>(list.data()), std::span(list).size_bytes());
  });
  return bytes;
}

StoredAnalysis load_analysis(const Spill& spill, Spill::Ticket ticket, AnalysisParts parts) {
  StoredAnalysis analysis;
  for_each_list(analysis, analysis.strings, parts, [&](auto& list, bool is_wanted) {
    uint64_t length = 0;
    spill.read(ticket.offset, std::as_writable_bytes(std::span(&length, 1)));
    if (is_wanted && length > 0) {
      list.resize(length);
      spill.read(ticket.offset + sizeof length, std::as_writable_bytes(std::span(list)));
    }
    ticket.offset += sizeof length + length * sizeof list[0];
  });
  return analysis;
}

}  // namespace npuprof::inline exporting
