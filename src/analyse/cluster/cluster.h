// What the ranks of one job tell together.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyse/cluster/critical_path.h"
#include "analyse/cluster/faults.h"
#include "analyse/cluster/matching.h"

namespace npuprof::inline analyse {

// It must not outlive what was gathered. `matching.clocks` is indexed like the ranks.
struct ClusterAnalysis {
  explicit ClusterAnalysis(const RunSummary& all,
                           const std::optional<std::string>& step = std::nullopt)
      : gathered(all),
        matching(match_collectives(all.ranks)),
        links(find_links(all.ranks)),
        faults(find_faults(all.ranks, matching, links)),
        path(find_critical_path(all.ranks, matching, step)) {}

  const RunSummary& gathered;
  Matching matching;
  std::vector<Link> links;
  std::vector<Fault> faults;
  CriticalPath path;
};

}  // namespace npuprof::inline analyse
