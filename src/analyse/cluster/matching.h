// Finds the runs that are one collective on several ranks, and from them the ranks' clocks. A rank
// is an index into the summaries throughout.
#pragma once

#include <span>
#include <vector>

#include "analyse/cluster/summary.h"

namespace npuprof::inline analyse {

// For each of the other lane's runs, the row of the same collective in the reference, or kNoRow.
// Neither the clocks nor the vendor's sequence numbers need agree.
std::vector<Row> match_runs(std::span<const CollectiveSummary> reference,
                            std::span<const CollectiveSummary> other);

// How far the second rank's clock is ahead of the first's, by the ends of their collectives.
struct ClockGap {
  Row first, second;
  int64_t ahead_ns;
  double error_ns;
};

struct RankClock {
  int64_t ahead_ns = 0;  // Relative to the lowest rank that collectives connect this one with.
  double error_ns = 0;
  bool is_known = false;  // Collectives connect this rank with the lowest of all.
};

std::vector<RankClock> solve_clocks(std::span<const RankSummary> ranks,
                                    std::span<const ClockGap> gaps);

// A meeting is one collective, seen across all ranks that took part.
struct Meeting {
  const CollectiveSummary* last_run = nullptr;  // The run of the rank that arrived last.
  Row last_rank = kNoRow;
  uint32_t ranks = 0;
};

struct Matching {
  struct OfRank {
    std::vector<std::vector<Row>> meetings;  // Indexed by lane, then run; kNoRow if unmatched.
    double waited_ns = 0, made_wait_ns = 0;  // Waiting for the last rank, and caused as the last.
    // The mean of the others' waits, summed over the collectives where it came last. Nothing if it
    // has none that are matched; sends and receives do not count, as stages wait by design.
    std::optional<double> late_ns;
  };
  std::vector<Meeting> meetings;
  std::vector<OfRank> ranks;
  std::vector<RankClock> clocks;
  size_t matched_runs = 0, unmatched_runs = 0;  // In groups of which several ranks are here.
};

// The result must not outlive the summaries.
Matching match_collectives(std::span<const RankSummary> ranks);

}  // namespace npuprof::inline analyse
