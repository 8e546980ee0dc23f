#include "export/communication_documents.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/transit.h"
#include "write/print.h"

namespace npuprof {
namespace {

constexpr size_t kFlushBytes = size_t{1} << 20;
constexpr std::array<std::string_view, 6> kMediumNames = {"RDMA", "HCCS", "PCIE",
                                                          "SDMA", "SIO",  "LOCAL"};

using Out = fmt::appender;

double millions(auto amount) { return static_cast<double>(amount) / 1e6; }

double ratio(auto part, auto whole) {
  if (whole == 0) return 0;
  return std::nearbyint(static_cast<double>(part) / static_cast<double>(whole) * 1e4) / 1e4;
}

void print_traffic(Out out, const Traffic& traffic) {
  fmt::format_to(
      out,
      FMT_COMPILE(R"j("Transit Size(MB)": {}, "Transit Time(ms)": {}, "Bandwidth(GB/s)": {})j"),
      millions(traffic.bytes), millions(traffic.ns), ratio(traffic.bytes, traffic.ns));
}

void print_times(Out out, int64_t start_ns, const CollectiveTimes& times) {
  fmt::format_to(
      out,
      FMT_COMPILE(
          R"j("Communication Time Info": {{"Start Timestamp(us)": {}.{:03}, )j"
          R"j("Elapse Time(ms)": {}, "Transit Time(ms)": {}, "Wait Time(ms)": {}, )j"
          R"j("Synchronization Time(ms)": {}, "Idle Time(ms)": {}, "Wait Time Ratio": {}, )j"
          R"j("Synchronization Time Ratio": {}}})j"),
      start_ns / 1000, std::abs(start_ns % 1000), millions(times.elapsed_ns),
      millions(times.transit_ns), millions(times.wait_ns), millions(times.synchronization_ns),
      millions(times.idle_ns()), ratio(times.wait_ns, times.wait_ns + times.transit_ns),
      ratio(times.synchronization_ns, times.synchronization_ns + times.transit_ns));
}

// "SDMA" is the sum of all media but RDMA.
void print_medium(Out out, Medium medium, const TransitAnalysis& analysis) {
  const bool is_sum = medium == Medium::kOtherSdma;
  const uint64_t large_bytes = medium == Medium::kRdma ? 500'000 : 32'000'000;
  Traffic total;
  uint64_t large_transits = 0;
  std::string sizes;
  for (const auto& [key, traffic] : analysis.by_size) {
    if (is_sum ? key.first != Medium::kRdma : key.first == medium) total.add(traffic);
    if (key.first != medium) continue;
    if (!is_sum && key.second > large_bytes) large_transits += traffic.transits;
    // Readers match sizes as text, which has to be as Python spells a float.
    sizes += fmt::format(FMT_COMPILE(R"({}"{}{}": [{}, {}])"), sizes.empty() ? "" : ", ",
                         millions(key.second), key.second % 1'000'000 == 0 ? ".0" : "",
                         traffic.transits, millions(traffic.ns));
  }
  fmt::format_to(out, FMT_COMPILE(R"("{}": {{)"), kMediumNames[static_cast<size_t>(medium)]);
  print_traffic(out, total);
  fmt::format_to(out, FMT_COMPILE(R"(, "Large Packet Ratio": {}, "Size Distribution": {{{}}}}})"),
                 ratio(large_transits, total.transits), sizes);
}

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
  write_document(profile, file, [](Out out, int64_t start_ns, const TransitAnalysis& analysis) {
    print_times(out, start_ns, analysis.times);
    fmt::format_to(out, R"(, "Communication Bandwidth Info": {{)");
    for (const Medium medium : {Medium::kRdma, Medium::kHccs, Medium::kPcie, Medium::kOtherSdma}) {
      print_medium(out, medium, analysis);
      fmt::format_to(out, ", ");
    }
    print_medium(out, Medium::kSio, analysis);
    fmt::format_to(out, "}}");
  });
}

void write_communication_matrix(const Profile& profile, OutputFile& file) {
  write_document(profile, file, [](Out out, int64_t /*start*/, const TransitAnalysis& analysis) {
    std::string_view separator;
    for (const auto& [ranks, link] : analysis.links) {
      const std::string_view name = kMediumNames[static_cast<size_t>(link.medium)];
      fmt::format_to(out, R"({}"{}-{}": {{"Transport Type": {}, )", std::exchange(separator, ", "),
                     ranks.first, ranks.second,
                     link.medium == Medium::kOtherSdma ? "null" : json_string(name));
      print_traffic(out, link.traffic);
      fmt::format_to(out, "}}");
    }
  });
}

}  // namespace npuprof
