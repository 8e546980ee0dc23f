#pragma once

#include <algorithm>
#include <map>
#include <vector>

namespace npuprof::inline analyse {

// For an even count, this returns the smaller middle value. There must be at least one value.
template <class T>
T lower_median(std::vector<T> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// Returns the key with the most votes. There must be at least one key.
template <class Key>
Key winner_of(const std::map<Key, size_t>& votes) {
  return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

}  // namespace npuprof::inline analyse
