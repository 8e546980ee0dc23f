#include "export/transit_text.h"

#include <fmt/compile.h>

#include <cmath>

namespace npuprof::inline exporting {
namespace {

constexpr std::string_view kUnusedMedium =
    R"j("Transit Size(MB)": 0, "Transit Time(ms)": 0, "Bandwidth(GB/s)": 0, )j"
    R"j("Large Packet Ratio": 0, "Size Distribution": {}})j";

void print_traffic(fmt::appender out, const Traffic& traffic) {
  fmt::format_to(
      out,
      FMT_COMPILE(R"j("Transit Size(MB)": {}, "Transit Time(ms)": {}, "Bandwidth(GB/s)": {})j"),
      millions(traffic.bytes), millions(traffic.ns), bandwidth(traffic));
}

}  // namespace

std::string_view name_of(Medium medium) {
  constexpr std::array<std::string_view, 6> kNames = {"RDMA", "HCCS", "PCIE",
                                                      "SDMA", "SIO",  "LOCAL"};
  return kNames[static_cast<size_t>(medium)];
}

double rounded_ratio(double part, double whole) {
  return whole == 0 ? 0 : std::nearbyint(part / whole * 1e4) / 1e4;
}

MediumUse use_of(Medium medium, const TransitAnalysis& analysis) {
  const bool is_sum = medium == Medium::kOtherSdma;
  const uint64_t large_bytes = medium == Medium::kRdma ? 500'000 : 32'000'000;
  MediumUse use;
  uint64_t large_transits = 0;
  for (const auto& [key, traffic] : analysis.by_size) {
    if (is_sum ? key.first != Medium::kRdma : key.first == medium) use.total.add(traffic);
    if (key.first != medium) continue;
    if (!is_sum && key.second > large_bytes) large_transits += traffic.transits;
    use.by_size.emplace_back(key.second, traffic);
  }
  use.large_share =
      rounded_ratio(static_cast<double>(large_transits), static_cast<double>(use.total.transits));
  return use;
}

void print_times(fmt::appender out, const CollectiveTimes& times) {
  fmt::format_to(
      out,
      FMT_COMPILE(
          R"j("Elapse Time(ms)": {}, "Transit Time(ms)": {}, "Wait Time(ms)": {}, )j"
          R"j("Synchronization Time(ms)": {}, "Idle Time(ms)": {}, "Wait Time Ratio": {}, )j"
          R"j("Synchronization Time Ratio": {})j"),
      millions(times.elapsed_ns), millions(times.transit_ns), millions(times.wait_ns),
      millions(times.synchronization_ns), millions(times.idle_ns()),
      rounded_ratio(times.wait_ns, times.wait_ns + times.transit_ns),
      rounded_ratio(times.synchronization_ns, times.synchronization_ns + times.transit_ns));
}

void print_sizes(fmt::appender out, const MediumUse& use) {
  std::string_view separator;
  fmt::format_to(out, FMT_COMPILE(R"("Size Distribution": {{)"));
  for (const auto& [bytes, traffic] : use.by_size) {
    // Readers match sizes as text, which has to be as Python spells a float.
    fmt::format_to(out, FMT_COMPILE(R"({}"{}{}": [{}, {}])"), std::exchange(separator, ", "),
                   millions(bytes), bytes % 1'000'000 == 0 ? ".0" : "", traffic.transits,
                   millions(traffic.ns));
  }
  *out++ = '}';
}

void print_link(fmt::appender out, const LinkTraffic& link) {
  if (link.medium == Medium::kOtherSdma) {
    fmt::format_to(out, FMT_COMPILE(R"("Transport Type": null, )"));
  } else {
    fmt::format_to(out, FMT_COMPILE(R"("Transport Type": "{}", )"), name_of(link.medium));
  }
  print_traffic(out, link.traffic);
}

void print_times_and_bandwidths(fmt::appender out, int64_t start_ns,
                                const TransitAnalysis& analysis) {
  fmt::format_to(out,
                 FMT_COMPILE(R"j("Communication Time Info": {{"Start Timestamp(us)": {}.{:03}, )j"),
                 start_ns / 1000, std::abs(start_ns % 1000));
  print_times(out, analysis.times);
  std::string_view before = R"(}, "Communication Bandwidth Info": {)";
  for (const Medium medium : kListedMedia) {
    const MediumUse use = use_of(medium, analysis);
    fmt::format_to(out, FMT_COMPILE(R"({}"{}": {{)"), std::exchange(before, ", "), name_of(medium));
    // A collective uses few of the media, and spelling their zeros one by one is slow.
    if (use.total.bytes == 0 && use.total.ns == 0 && use.by_size.empty()) {
      fmt::format_to(out, FMT_COMPILE("{}"), kUnusedMedium);
      continue;
    }
    print_traffic(out, use.total);
    fmt::format_to(out, FMT_COMPILE(R"(, "Large Packet Ratio": {}, )"), use.large_share);
    print_sizes(out, use);
    *out++ = '}';
  }
  *out++ = '}';
}

}  // namespace npuprof::inline exporting
