// What the ranks of one job tell together.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/critical_path.h"
#include "cluster/faults.h"
#include "cluster/gather.h"
#include "cluster/matching.h"
#include "page/document.h"

namespace npuprof {

// It refers to what was gathered. `matching.clocks` is as the ranks.
struct ClusterAnalysis {
  explicit ClusterAnalysis(const Gathered& all,
                           const std::optional<std::string>& step = std::nullopt)
      : gathered(all),
        matching(match_collectives(all.ranks)),
        links(find_links(all.ranks)),
        faults(find_faults(all.ranks, matching, links)),
        path(find_critical_path(all.ranks, matching, step)) {}

  const Gathered& gathered;
  Matching matching;
  std::vector<Link> links;
  std::vector<Fault> faults;
  CriticalPath path;
};

inline constexpr size_t kMostFaults = 100;  // On a page, and in JSON.

Document cluster_document(const ClusterAnalysis& cluster, Room room);
std::string cluster_json(const ClusterAnalysis& cluster);

}  // namespace npuprof
