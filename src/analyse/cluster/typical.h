#pragma once

#include <algorithm>
#include <map>

#include "base/statistics.h"

namespace npuprof::inline analyse {

// Returns the key with the most votes. There must be at least one key.
template <class Key>
Key winner_of(const std::map<Key, size_t>& votes) {
  return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

}  // namespace npuprof::inline analyse
