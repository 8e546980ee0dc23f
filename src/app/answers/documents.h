// Each answer as a document, which a terminal or a page shows, and as JSON.
#pragma once

#include <span>
#include <string>

#include "analyse/answers/diff.h"
#include "analyse/answers/report.h"
#include "analyse/cluster/cluster.h"
#include "write/page/document.h"

namespace npuprof::inline app {

// A screen has the details of one rank, and a page those of all that have any.
Document report_document(std::span<const RankReport> ranks, Room room);
std::string report_json(std::span<const RankReport> ranks);

Document diff_document(const Diff& diff, Room room);
// For one or several pairs of runs.
Document diff_document(std::span<const Diff> diffs, Room room);
std::string diff_json(std::span<const Diff> diffs);

inline constexpr size_t kMaxFaults = 100;  // On a page, and in JSON.

Document cluster_document(const ClusterAnalysis& cluster, Room room);
std::string cluster_json(const ClusterAnalysis& cluster);

}  // namespace npuprof::inline app
