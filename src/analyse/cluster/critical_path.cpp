// The critical path is the chain of work that decides how long a step takes. It is found by walking
// back from the step's end. A rank could not go on until the last collective that held it up was
// over, and that collective could not begin until its last member had arrived. So the path moves to
// that member, and the walk goes on from there.
#include "analyse/cluster/critical_path.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/amounts.h"
#include "base/error.h"

namespace npuprof::inline analyse {
namespace {

struct Barrier {
  const CollectiveSummary* run = nullptr;
  Row meeting = kNoRow;
};

// Finds the last collective that held the rank up and ended within the span.
Barrier last_barrier(const RankSummary& rank, const Matching::OfRank& matches, Interval span) {
  Barrier last;
  for (size_t lane = 0; lane < rank.lanes.size(); ++lane) {
    const std::vector<CollectiveSummary>& runs = rank.lanes[lane].runs;
    auto row = static_cast<size_t>(
        std::ranges::lower_bound(runs, span.end_ns, {}, &CollectiveSummary::start_ns) -
        runs.begin());
    while (row-- > 0 &&
           runs[row].end_ns > (last.run == nullptr ? span.start_ns : last.run->end_ns)) {
      if (runs[row].end_ns > span.end_ns || runs[row].blocks == 0) continue;
      last = {&runs[row], matches.meetings[lane].empty() ? kNoRow : matches.meetings[lane][row]};
    }
  }
  return last;
}

// The computing time is exact at the ends of steps, and interpolated between them.
int64_t computed_by(const RankSummary& rank, int64_t time_ns) {
  int64_t ns = 0;
  for (const StepSummary& step : rank.steps) {
    const double share = std::clamp(
        share_of(time_ns - step.span.start_ns, step.span.end_ns - step.span.start_ns), 0.0, 1.0);
    ns += std::llround(share * static_cast<double>(step.split.computing_ns));
  }
  return rank.computed_before_steps_ns + ns;
}

const StepSummary& choose_step(const RankSummary& rank, const std::optional<std::string>& id) {
  if (!id)
    return *std::ranges::max_element(rank.steps, {},
                                     [](const StepSummary& step) { return step.split.total_ns(); });
  const auto found = std::ranges::find(rank.steps, *id, &StepSummary::id);
  if (found != rank.steps.end()) return *found;
  throw UsageError(fmt::format("--step: rank {} has no whole step {}; it has \"{}\" to \"{}\"",
                               rank.rank, *id, rank.steps.front().id, rank.steps.back().id));
}

}  // namespace

CriticalPath find_critical_path(std::span<const RankSummary> ranks, const Matching& matching,
                                const std::optional<std::string>& id) {
  const StepSummary& step = choose_step(ranks.front(), id);
  CriticalPath path{step.id, {}};
  const auto add = [&](Row rank, Interval span, int64_t communicating_ns, int64_t computing_ns) {
    if (path.legs.empty() || path.legs.back().rank != ranks[rank].rank) {
      path.legs.push_back({ranks[rank].rank, span, 0,
                           ranks[rank].has_kernels ? std::optional<int64_t>(0) : std::nullopt});
    }
    CriticalPath::Leg& leg = path.legs.back();
    leg.span.start_ns = span.start_ns;
    leg.communicating_ns += communicating_ns;
    if (leg.computing_ns)
      *leg.computing_ns += std::clamp<int64_t>(computing_ns, 0, span.end_ns - span.start_ns);
  };
  Row rank = 0;
  int64_t now_ns = step.span.end_ns;  // On the lowest rank's clock.
  int64_t computed_ns = computed_by(ranks.front(), now_ns);
  while (now_ns > step.span.start_ns) {
    const int64_t ahead_ns = matching.clocks[rank].ahead_ns;
    const Interval rest{step.span.start_ns + ahead_ns, now_ns + ahead_ns};
    const Barrier barrier = last_barrier(ranks[rank], matching.ranks[rank], rest);
    if (barrier.run == nullptr) {
      add(rank, rest, 0, computed_ns - computed_by(ranks[rank], rest.start_ns));
      break;
    }
    add(rank, {barrier.run->end_ns, rest.end_ns}, 0, computed_ns - barrier.run->computed_by_end_ns);
    const int64_t end_ns = barrier.run->end_ns - ahead_ns;
    Meeting meeting = barrier.meeting == kNoRow ? Meeting() : matching.meetings[barrier.meeting];
    // A sender may be done before the receiver comes.
    if (meeting.last_run == nullptr ||
        meeting.last_run->start_ns - matching.clocks[meeting.last_rank].ahead_ns >= end_ns) {
      meeting = {barrier.run, rank};
    }
    rank = meeting.last_rank;
    const int64_t its_ahead_ns = matching.clocks[rank].ahead_ns;
    now_ns = std::max(step.span.start_ns, meeting.last_run->start_ns - its_ahead_ns);
    add(rank, {now_ns + its_ahead_ns, end_ns + its_ahead_ns}, end_ns - now_ns, 0);
    computed_ns = meeting.last_run->computed_by_start_ns;
  }
  std::ranges::reverse(path.legs);
  return path;
}

std::vector<PathShare> shares_of(const CriticalPath& path) {
  std::map<uint32_t, PathShare> by_rank;
  for (const CriticalPath::Leg& leg : path.legs) {
    PathShare& share = by_rank[leg.rank];
    share.rank = leg.rank;
    share.total_ns += leg.span.end_ns - leg.span.start_ns;
    share.communicating_ns += leg.communicating_ns;
    if (leg.computing_ns) share.computing_ns = share.computing_ns.value_or(0) + *leg.computing_ns;
    if (leg.span.end_ns - leg.span.start_ns > share.longest.end_ns - share.longest.start_ns)
      share.longest = leg.span;
  }
  std::vector<PathShare> shares;
  shares.reserve(by_rank.size());
  for (const auto& entry : by_rank) shares.push_back(entry.second);
  std::ranges::stable_sort(shares, std::greater(), &PathShare::total_ns);
  return shares;
}

}  // namespace npuprof::inline analyse
