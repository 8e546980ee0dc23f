#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "base/column.h"

namespace npuprof::inline base {

// Numbers values in order of first appearance, so that a column holds a Row for each.
template <class T>
class Distinct {
 public:
  Row add(const T& value) {
    const auto [found, is_new] = rows_.try_emplace(value, static_cast<Row>(values_.size()));
    if (is_new) values_.push_back(value);
    return found->second;
  }
  const T& operator[](Row row) const { return values_[row]; }
  const std::vector<T>& values() const { return values_; }
  std::vector<T> take() && { return std::move(values_); }

 private:
  absl::flat_hash_map<T, Row> rows_;
  std::vector<T> values_;
};

}  // namespace npuprof::inline base
