#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <functional>

#include "base/column.h"

namespace npuprof::inline base {

// A stable sort that is linear on records as collectors write them: in order, but for nested calls
// and for threads that flush late. Near misses are moved back in place; the rest are set aside,
// sorted and merged in.
template <class T, class Less = std::less<>>
void sort_nearly_sorted(Column<T>& items, Less less = {}) {
  constexpr size_t kReach = 32;
  Column<T> strays;
  size_t sorted = 0;
  for (size_t next = 0; next < items.size(); ++next) {
    if (sorted == next && next > 0 && !less(items[next], items[next - 1])) {
      ++sorted;
      continue;
    }
    const T item = items[next];
    size_t at = sorted;
    if (at > 0 && less(item, items[at - 1])) {
      if (at > kReach && less(item, items[at - kReach - 1])) {
        if (strays.empty()) strays.reserve(items.size() - next);
        strays.push_back(item);
        continue;
      }
      for (; at > 0 && less(item, items[at - 1]); --at) items[at] = items[at - 1];
    }
    items[at] = item;
    ++sorted;
  }
  // The gap that the strays left is the merge sort's scratch space.
  const auto by_less = [&](const T& a, const T& b) { return less(a, b); };
  T* from = strays.data();
  T* to = items.data() + sorted;
  const size_t count = strays.size();
  for (size_t width = 1; width < count; width *= 2) {
    for (size_t begin = 0; begin < count; begin += 2 * width) {
      const size_t middle = std::min(begin + width, count);
      const size_t end = std::min(middle + width, count);
      std::merge(from + begin, from + middle, from + middle, from + end, to + begin, by_less);
    }
    std::swap(from, to);
  }
  if (from != strays.data()) std::copy(from, from + count, strays.data());
  for (size_t out = items.size(), left = count; left > 0;) {
    const bool take_sorted = sorted > 0 && less(strays[left - 1], items[sorted - 1]);
    items[--out] = take_sorted ? items[--sorted] : strays[--left];
  }
  assert(std::is_sorted(items.begin(), items.end(), by_less));
}

inline constexpr auto kByTime = [](const auto& a, const auto& b) { return a.time_ns < b.time_ns; };

inline constexpr auto kOuterFirst = [](const auto& a, const auto& b) {
  return a.start_ns < b.start_ns || (a.start_ns == b.start_ns && a.end_ns > b.end_ns);
};

// Orders records that have a `ticks` field.
template <class T>
void sort_by_ticks(Column<T>& items) {
  sort_nearly_sorted(items, [](const T& a, const T& b) { return a.ticks < b.ticks; });
}

}  // namespace npuprof::inline base
