#include "export/communication_documents.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analyse/transit.h"
#include "export/transit_text.h"
#include "write/print.h"

namespace npuprof::inline exporting {
namespace {

constexpr size_t kFlushBytes = size_t{1} << 20;

using Out = fmt::appender;

// `print_members` gets the start of a collective, or 0 for the total.
template <class PrintMembers>
void write_document(const Profile& profile, OutputFile& file, PrintMembers print_members) {
  fmt::memory_buffer text;
  const Out out(text);
  TransitAnalysis total;
  std::optional<uint16_t> first_device;
  text.push_back('{');
  analyse_transits(profile, [&](const Collective& collective, const TransitAnalysis& analysis) {
    std::string key = fmt::format("{}@{}", profile.strings.view(collective.name),
                                  profile.strings.view(collective.group_hash));
    // The devices of one process may be ranks of one group, and so have the same names.
    if (!first_device) first_device = collective.device;
    if (first_device != collective.device) {
      key += fmt::format(" on device {}", profile.devices[collective.device].id);
    }
    fmt::format_to(out, "\n{}: {{", json_string(key));
    print_members(out, collective.start_ns, analysis);
    fmt::format_to(out, "}},");
    total.add(analysis);
    if (text.size() < kFlushBytes) return;
    file.append({text.data(), text.size()});
    text.clear();
  });
  fmt::format_to(out, "\n\"Total HCCL Operators\": {{");
  print_members(out, 0, total);
  fmt::format_to(out, "}}\n}}\n");
  file.append({text.data(), text.size()});
}

}  // namespace

bool has_transit_details(const Profile& profile) {
  const Communication& all = profile.communication;
  return std::any_of(all.transfers.begin(), all.transfers.end(), [&](const Transfer& transfer) {
    return all.kinds[transfer.kind].plane != TransferKind::kNoPlane;
  });
}

void write_communication_times(const Profile& profile, OutputFile& file) {
  write_document(profile, file, print_times_and_bandwidths);
}

void write_communication_matrix(const Profile& profile, OutputFile& file) {
  write_document(profile, file, [](Out out, int64_t /*start*/, const TransitAnalysis& analysis) {
    std::string_view separator;
    for (const auto& [ranks, link] : analysis.links) {
      fmt::format_to(out, R"({}"{}-{}": {{)", std::exchange(separator, ", "), ranks.first,
                     ranks.second);
      print_link(out, link);
      fmt::format_to(out, "}}");
    }
  });
}

}  // namespace npuprof::inline exporting
