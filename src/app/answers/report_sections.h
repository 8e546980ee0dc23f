// The sections that a report has for one rank.
#pragma once

#include "app/answers/documents.h"

namespace npuprof::inline app {

// The first rank that has details, or else the first.
const RankReport& leading_rank(std::span<const RankReport> ranks);
Phrase verdict_of(const RankReport& rank, bool names_rank);

// The rank must have details.
std::vector<Section> sections_of(const RankReport& rank, Room room, const Context& context);

}  // namespace npuprof::inline app
