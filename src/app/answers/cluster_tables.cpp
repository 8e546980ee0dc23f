#include "app/answers/cluster_tables.h"

#include <algorithm>
#include <map>

#include "app/answers/forms.h"
#include "base/say.h"
#include "base/strings.h"

namespace npuprof::inline app {
namespace {

constexpr size_t kMaxRanksWithPeers = 16, kMaxPeerRows = 1024, kMaxTypes = 20;

}  // namespace

Phrase verdict_of(const ClusterAnalysis& cluster) {
  const RunSummary& run = cluster.gathered;
  if (!cluster.faults.empty()) {
    const Fault& worst = cluster.faults.front();
    return say("{}. That is {} of a step.", worst.summary,
               show_share(std::min(1.0, share_of(worst.ns_per_step, usual_step_ns(run.ranks)))));
  }
  if (run.ranks.size() == 1)
    return say("There is no other rank to compare with, and no peer is clearly late.");
  const Phrase none =
      cluster.links.empty() ? say("No rank stands out") : say("No rank or link stands out");
  // At level 0 nothing tells how many ranks a job has, or whom a collective waited for.
  constexpr double kMuchCommunication = 0.4;
  const auto communicates_blindly = [&](const RankSummary& rank) {
    return cluster.links.empty() &&
           share_of(rank.split.exposed_ns, rank.split.total_ns()) > kMuchCommunication;
  };
  if (run.absent_ranks.empty() && std::ranges::all_of(run.ranks, communicates_blindly)) {
    return say(
        "{} among the {} that were given. All spend much time in collectives, perhaps waiting for "
        "other ranks.",
        none, run.ranks.size());
  }
  if (run.absent_ranks.empty()) return say("{}.", none);
  return say("{} among the {} that were given, of at least {}.", none, run.ranks.size(),
             run.ranks.size() + run.absent_ranks.size());
}

std::vector<Phrase> caveats_of(const ClusterAnalysis& cluster, const Context& context) {
  const RunSummary& run = cluster.gathered;
  const auto any_rank = [&](auto has) { return std::ranges::any_of(run.ranks, has); };
  const auto has_peers = [](const RankSummary& rank) {
    return std::ranges::any_of(rank.groups,
                               [](const GroupTime& group) { return !group.peers.empty(); });
  };
  std::vector<Phrase> caveats;
  if (!run.absent_ranks.empty()) {
    caveats.push_back(say("Not checked: the job's {} ({:.200}).",
                          how_many(run.absent_ranks.size(), "{} absent ranks"),
                          show_ranks(run.absent_ranks)));
    if (any_rank(has_peers))
      add_sentence(say("They show only in how long the given ranks waited for them."),
                   caveats.back());
  }
  if (any_rank([](const RankSummary& rank) { return !rank.groups.empty(); })) {
    const bool has_links = any_rank([](const RankSummary& rank) { return !rank.links.empty(); });
    if (!has_links)
      caveats.push_back(say("Not checked: links, which are recorded only from level 1 on."));
    if (!any_rank(has_peers))
      caveats.push_back(
          say("Not checked: which peer each collective waited for. That needs the raw data, "
              "timeline or database of level 1."));
  } else if (run.ranks.size() > 1) {
    caveats.push_back(
        say("The ranks have no collectives, so nothing shows that they wait for each other."));
  }
  if (any_rank([](const RankSummary& rank) { return rank.has_communicating_kernels; }))
    caveats.push_back(
        say("Kernels that exchange data with other ranks count as communication. They record no "
            "peer."));
  if (!run.other_runs.empty()) {
    caveats.push_back(
        say("This is {}, the latest of {} runs.", run.run, run.other_runs.size() + 1));
    if (!context.is_in_viewer) add_sentence(say("--run chooses another."), caveats.back());
  }
  return caveats;
}

AnswerTable peers_of(std::span<const RankSummary> ranks) {
  AnswerTable table = peer_table();
  for (const RankSummary& rank : ranks) {
    std::vector<GroupTime> groups = rank.groups;
    for (GroupTime& group : groups) {
      if (ranks.size() > kMaxRanksWithPeers) group.peers.clear();
    }
    if (table.rows.size() < kMaxPeerRows) add_peer_rows(rank.rank, groups, table);
  }
  return table.first(kMaxPeerRows);
}

AnswerTable kernels_across(std::span<const RankSummary> ranks) {
  struct Across {
    size_t ranks = 0;
    double total_ns = 0;
    std::pair<double, uint32_t> least = {INFINITY, 0}, most = {-1, 0};
  };
  std::map<std::string_view, Across> by_type;
  for (const RankSummary& rank : ranks) {
    for (const TypeTime& time : rank.kernel_types) {
      Across& own = by_type[time.type];
      const std::pair on_rank(time.ns / steps_in(rank), rank.rank);
      own = {own.ranks + 1, own.total_ns + on_rank.first, std::min(own.least, on_rank),
             std::max(own.most, on_rank)};
    }
  }
  std::vector<std::pair<std::string_view, Across>> all(by_type.begin(), by_type.end());
  std::ranges::stable_sort(all, std::greater(),
                           [](const auto& entry) { return entry.second.total_ns; });
  AnswerTable table{{field("type", "Type"), field("rank_count", "Ranks", Unit::kCount),
                     field("mean_us_per_step", "Mean", Unit::kTime),
                     field("min_us_per_step", "Least", Unit::kTime),
                     field("max_us_per_step", "Most", Unit::kTime),
                     for_programs("min_rank", Unit::kCount),
                     field("max_rank", "Most on rank", Unit::kCount)}};
  for (const auto& [type, own] : first_of(all, kMaxTypes))
    table.add({type, own.ranks, share_of(own.total_ns, own.ranks), own.least.first, own.most.first,
               own.least.second, own.most.second});
  return table;
}

}  // namespace npuprof::inline app
