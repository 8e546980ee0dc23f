// A rank that was not given has no times of its own to compare. But each wait inside a collective
// names the peer that it waits for. A peer is late if a given rank waits for it far longer than for
// the usual peer of that group.
#include "analyse/cluster/late_ranks.h"

#include <algorithm>
#include <map>

#include "base/amounts.h"
#include "base/say.h"
#include "base/statistics.h"
#include "base/strings.h"

namespace npuprof::inline analyse {
namespace {

// A given rank's own fault explains a wait that costs up to this many times as much, since the
// awaited rank has then most likely waited for it.
constexpr double kExplainedFactor = 2;
constexpr size_t kMinPeersToCompare = 3;

struct Suspect {
  Phrase name, group;
  uint32_t rank = kNoPlace;
  bool is_inferred = false;
  std::vector<uint32_t> waiting;
  double ns_per_step = 0;
  Spot worst{};
};

double usual_wait_ns(const GroupTime& group) {
  if (group.peers.size() < kMinPeersToCompare) return 0;
  std::vector<double> waits_ns;
  for (const PeerSum& peer : group.peers) waits_ns.push_back(static_cast<double>(peer.waited_ns));
  return lower_median(waits_ns);
}

}  // namespace

void add_late_ranks(std::span<const RankSummary> ranks, double least_ns,
                    std::vector<Fault>& faults) {
  for (const Fault& fault : faults) {
    if (fault.kind == Fault::kSlowRank || fault.kind == Fault::kHostStall)
      least_ns = std::max(least_ns, kExplainedFactor * fault.ns_per_step);
  }
  std::map<std::string, Suspect> suspects;
  for (const RankSummary& rank : ranks) {
    for (const GroupTime& group : rank.groups) {
      const double usual_ns = usual_wait_ns(group);
      for (const PeerSum& peer : group.peers) {
        const auto is_there = [&](const RankSummary& other) {
          return other.rank == peer.rank ||
                 std::ranges::any_of(other.groups, [&](const GroupTime& its) {
                   return its.own_place == peer.place && its.hash == group.hash;
                 });
        };
        // Waiting that computing hides costs nothing.
        const double ns = std::min(static_cast<double>(peer.waited_ns) - usual_ns,
                                   static_cast<double>(rank.split.exposed_ns)) /
                          steps_in(rank);
        if (group.is_point_to_point || ns <= least_ns || std::ranges::any_of(ranks, is_there))
          continue;
        const Phrase name = describe_peer(group, peer);
        Suspect& suspect = suspects[name.english()];
        if (suspect.waiting.empty() || suspect.waiting.back() != rank.rank)
          suspect.waiting.push_back(rank.rank);
        if (ns <= suspect.ns_per_step) continue;
        suspect = {name,
                   label_of(group),
                   peer.rank,
                   group.has_inferred_ranks,
                   std::move(suspect.waiting),
                   ns,
                   {rank.rank, peer.worst}};
      }
    }
  }
  for (const auto& entry : suspects) {
    const Suspect& each = entry.second;
    Fault& fault =
        faults.emplace_back(Fault{Fault::kLateRank,
                                  {},
                                  each.waiting,
                                  each.ns_per_step,
                                  say("The job waits {} in a step for {}, which was not given",
                                      show_time(each.ns_per_step), each.name)});
    if (each.rank != kNoPlace) fault.ranks = {each.rank};
    fault.evidence = each.worst;
    fault.advice =
        say("Seen from rank {} in group {}. It may have waited for another rank itself; add its "
            "recording to learn why it is late.",
            show_ranks(each.waiting), each.group);
    if (each.is_inferred)
      add_sentence(say("Its number is inferred from its place in the group."), fault.advice);
  }
}

}  // namespace npuprof::inline analyse
