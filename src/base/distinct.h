#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>

#include <vector>

#include "base/column.h"
#include "base/row_index.h"

namespace npuprof::inline base {

// Numbers values in order of first appearance, so that a column holds a Row for each.
template <class T>
class Distinct {
 public:
  Row add(const T& value) {
    const auto hash = static_cast<uint32_t>(absl::Hash<T>()(value));
    const Row found = index_.find(hash, [&](Row row) { return values_[row] == value; });
    if (found != kNoRow) return found;
    values_.push_back(value);
    return index_.add(hash);
  }
  // Room that stays unused costs nothing, while growing needs the old room and the new.
  void reserve(size_t count) { values_.reserve(count); }
  const T& operator[](Row row) const { return values_[row]; }
  const std::vector<T>& values() const { return values_; }
  std::vector<T> take() && {
    index_ = {};
    return std::move(values_);
  }

 private:
  RowIndex index_;
  std::vector<T> values_;
};

}  // namespace npuprof::inline base
