#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/column.h"

namespace npuprof::inline analyse {

// Joins rows into disjoint sets (union-find). The lowest row of a set represents it.
class JoinedSets {
 public:
  explicit JoinedSets(size_t size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  Row find(Row row) {
    while (parents_[row] != row) row = parents_[row] = parents_[parents_[row]];
    return row;
  }
  void join(Row a, Row b) {
    a = find(a);
    b = find(b);
    parents_[std::max(a, b)] = std::min(a, b);
  }

 private:
  std::vector<Row> parents_;
};

}  // namespace npuprof::inline analyse
