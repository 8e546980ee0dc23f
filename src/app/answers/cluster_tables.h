// What the cluster answer's document and its JSON share.
#pragma once

#include "app/answers/documents.h"

namespace npuprof::inline app {

Phrase verdict_of(const ClusterAnalysis& cluster);
// What could not be checked, and what was left out.
std::vector<Phrase> caveats_of(const ClusterAnalysis& cluster, const Context& context);

// Of many ranks, this has only each group's sums.
AnswerTable peers_of(std::span<const RankSummary> ranks);
// Each type of kernel, with its time in a step on the mean rank, the fastest and the slowest.
AnswerTable kernels_across(std::span<const RankSummary> ranks);

}  // namespace npuprof::inline app
