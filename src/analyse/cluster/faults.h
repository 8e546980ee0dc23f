// Which rank or link holds the others up.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analyse/cluster/matching.h"

namespace npuprof::inline analyse {

// A link joins two ranks, which are given by their rank numbers.
struct Link {
  uint32_t source, destination;
  std::string medium;
  double bytes = 0, ns = 0;
  double usual_ns = 0;  // The time that similar links take for as many bytes.
};

// Returns the links whose two ends are among `ranks`, sorted by source and destination.
std::vector<Link> find_links(std::span<const RankSummary> ranks);

struct Fault {
  enum Kind : uint8_t {
    kSlowRank,
    kHostStall,
    kSlowLink,
    kUnevenWork,
    kExpertImbalance,
    kLateRank
  };
  struct Excess {
    std::string type;
    double ns_per_step, count_ratio;  // The ratio is 0 if the others have no such kernel.
  };

  Kind kind;
  std::vector<uint32_t> ranks, compared_with;  // Rank numbers. A late rank's may be unknown.
  double ns_per_step;
  Phrase summary;
  std::vector<Excess> operators = {};
  // On the first rank's own clock, or empty: a stall's longest gap, and for any other kind the
  // step that shows it most.
  Interval longest_gap = {}, worst_step = {};
  // For a late rank, this is the collective in which a given rank waited longest for it.
  std::optional<Spot> evidence = {};
  Phrase advice = {};
};

inline bool has_length(Interval span) { return span.end_ns > span.start_ns; }

// The costliest fault comes first.
std::vector<Fault> find_faults(std::span<const RankSummary> ranks, const Matching& matching,
                               std::span<const Link> links);

// For each rank, a number that it shares with the ranks that do the same work.
std::vector<uint64_t> roles_of(std::span<const RankSummary> ranks);

// The mean length of a step, on a typical rank.
double usual_step_ns(std::span<const RankSummary> ranks);

}  // namespace npuprof::inline analyse
