// The chain of work that a step's length depends on.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyse/cluster/matching.h"

namespace npuprof::inline analyse {

struct CriticalPath {
  // A leg is one rank's work up to a collective, and that collective from when all ranks had
  // arrived.
  struct Leg {
    uint32_t rank;
    Interval span;  // On that rank's clock.
    int64_t communicating_ns;
    std::optional<int64_t> computing_ns;  // Unknown without kernels.
  };
  std::string step;
  std::vector<Leg> legs;  // In order of time. Neighbours are on different ranks.
};

// Follows the lowest rank's step with that id, or else its longest step. Throws a UsageError if it
// has no such step.
CriticalPath find_critical_path(std::span<const RankSummary> ranks, const Matching& matching,
                                const std::optional<std::string>& id);

// A rank's legs together.
struct PathShare {
  uint32_t rank = 0;
  int64_t total_ns = 0, communicating_ns = 0;
  std::optional<int64_t> computing_ns;
  Interval longest{};
};

// The largest share comes first.
std::vector<PathShare> shares_of(const CriticalPath& path);

}  // namespace npuprof::inline analyse
