#include <fmt/core.h>

#include <array>

#include "export/tables/samples/forms.h"
#include "export/tables/samples/tables.h"
#include "model/processor_rows.h"
#include "model/sample_rows.h"

namespace npuprof::inline exporting {
namespace {

// The vendor sums what each CPU held at each sample.
Table share_summary(const Profile& profile, std::string name, std::string_view kind) {
  Summary summary(std::move(name), {"Metric"});
  const auto all = find_samples<CacheShareSample>(profile, kind);
  const size_t cpus = all.empty() ? 0 : all.front().rows().front().cpus;
  for (size_t cpu = 0; cpu < cpus; ++cpu) summary.add_column(fmt::format("CPU{}(KB)", cpu));
  summary.add_column("Total(KB)");
  for (const auto& from : all) {
    std::vector<Cell> cells = {Text("Used Capacity of LLC")};
    double total = 0;
    for (size_t cpu = 0; cpu < cpus; ++cpu) {
      double kilobytes = 0;
      for (const CacheShareSample& row : from.rows())
        kilobytes += row.lines[cpu] * kCacheLineBytes / 1024;
      cells.emplace_back(Real{kilobytes});
      total += kilobytes;
    }
    cells.emplace_back(Real{total});
    summary.add_row(from.device, std::move(cells));
  }
  return std::move(summary).finish();
}

}  // namespace

Table cache_traffic_summary(const Profile& profile) {
  using Direction = CacheTrafficSample::Direction;
  Summary summary("llc_bandwidth", {"Metric", "l3c_rd", "l3c_wr"});
  for (const auto& from : find_samples<CacheTrafficSample>(profile)) {
    std::array<Direction, 2> sums{};
    for (const CacheTrafficSample& row : from.rows()) {
      for (const size_t way : {0, 1}) {
        sums[way].lines += row.directions[way].lines;
        sums[way].hits += row.directions[way].hits;
      }
    }
    const auto ns = static_cast<double>(from.rows().back().time_ns - from.rows().front().time_ns);
    const auto rate = [&](double lines) {
      return ratio(lines * kCacheLineBytes / kMegabyte, ns / 1e9);
    };
    const auto add = [&](Text metric, auto value_of) {
      summary.add_row(from.device, {metric, Real{value_of(sums[0])}, Real{value_of(sums[1])}});
    };
    add("BandWidth(MB/s)", [&](Direction sum) { return rate(sum.lines); });
    add("Hit_Rate(%)", [](Direction sum) { return ratio(sum.hits, sum.lines) * 100; });
    add("Hit_BandWidth(MB/s)", [&](Direction sum) { return rate(sum.hits); });
  }
  return std::move(summary).finish();
}

Table ai_cpu_cache_summary(const Profile& profile) {
  return share_summary(profile, "llc_aicpu", kAiCpuTag);
}

Table control_cpu_cache_summary(const Profile& profile) {
  return share_summary(profile, "llc_ctrlcpu", kControlCpuTag);
}

}  // namespace npuprof::inline exporting
