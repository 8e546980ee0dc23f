#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "base/column.h"

namespace npuprof::inline read {

// A map for a database's ids. Most count up from 0, and those are kept in an array, which a scan
// then reads in order. Its size follows the number of ids, whatever they are.
template <class T>
class IdMap {
 public:
  T& operator[](int64_t id) {
    constexpr size_t kSparsest = 16, kLeastRoom = 4096;
    const auto at = static_cast<uint64_t>(id);
    if (T* known = find(id)) return *known;
    const auto row = static_cast<Row>(values_.size());
    if (at >= kLeastRoom + kSparsest * row) {
      scattered_[id] = row;
    } else {
      if (at >= counted_.size()) counted_.resize(at + at / 2 + 1, kNoRow);
      counted_[at] = row;
    }
    return values_.emplace_back();
  }

  void reserve(size_t count) {
    values_.reserve(count);
    counted_.reserve(2 * count);
  }

  // Returns null for an unknown id. The pointer is valid until another id is added.
  T* find(int64_t id) { return const_cast<T*>(std::as_const(*this).find(id)); }
  const T* find(int64_t id) const {
    const auto at = static_cast<uint64_t>(id);
    if (at < counted_.size() && counted_[at] != kNoRow) return &values_[counted_[at]];
    return scattered_.empty() ? nullptr : find_scattered(id);
  }

 private:
  const T* find_scattered(int64_t id) const {
    const auto found = scattered_.find(id);
    return found == scattered_.end() ? nullptr : &values_[found->second];
  }

  Column<T> values_;
  Column<Row> counted_;
  absl::flat_hash_map<int64_t, Row> scattered_;
};

}  // namespace npuprof::inline read
