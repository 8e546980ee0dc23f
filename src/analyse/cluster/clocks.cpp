// Matched collectives measure the clock offset between pairs of ranks, each with an error. This
// file turns those pairs into one offset for each rank. Ranks on one host share a clock, so they
// are merged first, and all measurements between two hosts are pooled. Errors add up along a chain
// of hosts, so Dijkstra's algorithm reaches each host from the lowest rank by the chain with the
// smallest error.
#include <algorithm>
#include <cmath>
#include <map>
#include <queue>

#include "analyse/cluster/matching.h"
#include "analyse/cluster/sets.h"

namespace npuprof::inline analyse {
namespace {

// Containers on different machines may have one name, but then seldom one time.
constexpr int64_t kWidestGapOnAHost = 2'000'000;

// A median, weighted by precision: a slow link biases the ends of the collectives that use it.
ClockGap pooled(std::vector<ClockGap> gaps) {
  const auto weight = [](const ClockGap& gap) { return 1 / (gap.error_ns * gap.error_ns); };
  std::ranges::sort(gaps, {}, &ClockGap::ahead_ns);
  double total = 0;
  for (const ClockGap& gap : gaps) total += weight(gap);
  auto middle = gaps.begin();
  for (double sum = weight(*middle); 2 * sum < total; sum += weight(*middle)) ++middle;
  middle->error_ns = 1 / std::sqrt(total);
  return *middle;
}

}  // namespace

// The ranks of a host share a clock. Hosts are reached along the most precise gaps.
std::vector<RankClock> solve_clocks(std::span<const RankSummary> ranks,
                                    std::span<const ClockGap> gaps) {
  JoinedSets hosts(ranks.size());
  for (const ClockGap& gap : gaps) {
    const RankSummary& a = ranks[gap.first];
    const RankSummary& b = ranks[gap.second];
    const bool share_a_name =
        !a.host_name.empty() && a.host_name == b.host_name && a.host_uid == b.host_uid;
    if (share_a_name && std::abs(gap.ahead_ns) < kWidestGapOnAHost)
      hosts.join(gap.first, gap.second);
  }
  std::vector<std::map<Row, std::vector<ClockGap>>> neighbours(ranks.size());
  for (const ClockGap& gap : gaps) {
    const Row a = hosts.find(gap.first);
    const Row b = hosts.find(gap.second);
    neighbours[a][b].push_back({a, b, gap.ahead_ns, gap.error_ns});
    neighbours[b][a].push_back({b, a, -gap.ahead_ns, gap.error_ns});
  }
  std::vector<std::optional<RankClock>> solved(ranks.size());
  std::vector<RankClock> clocks;
  for (Row rank = 0; rank < ranks.size(); ++rank) {
    using Candidate = std::tuple<double, Row, int64_t>;  // Error, host, and how far ahead.
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
    for (candidates.emplace(0, hosts.find(rank), 0); !candidates.empty();) {
      const auto [error_ns, host, ahead_ns] = candidates.top();
      candidates.pop();
      if (solved[host]) continue;
      solved[host] = {ahead_ns, error_ns, rank == 0};
      for (const auto& [other, some] : neighbours[host]) {
        const ClockGap gap = pooled(some);
        candidates.emplace(std::hypot(error_ns, gap.error_ns), other,
                           std::clamp(ahead_ns + gap.ahead_ns, -kLatestNs, kLatestNs));
      }
    }
    clocks.push_back(*solved[hosts.find(rank)]);
  }
  return clocks;
}

}  // namespace npuprof::inline analyse
