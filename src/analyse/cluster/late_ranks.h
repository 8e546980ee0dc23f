// Names a late rank that was not given, from the waits of those that were.
#pragma once

#include "analyse/cluster/faults.h"

namespace npuprof::inline analyse {

// `faults` has those of the given ranks. `least_ns` is the least cost in a step that is worth one.
void add_late_ranks(std::span<const RankSummary> ranks, double least_ns,
                    std::vector<Fault>& faults);

}  // namespace npuprof::inline analyse
