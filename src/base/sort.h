#pragma once

#include <tbb/parallel_invoke.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <functional>
#include <span>

#include "base/column.h"
#include "base/threads.h"

namespace npuprof::inline base {

namespace sorting {

// Near misses are moved back in place; the rest are set aside, sorted and merged in.
template <class T, class Less>
void sort_part(std::span<T> items, const Less& less) {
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
}

template <class T, class Less>
void sort_in_parts(std::span<T> items, size_t parts, const Less& less) {
  if (parts == 1) return sort_part(items, less);
  const std::span<T> left = items.first(items.size() / 2), right = items.subspan(left.size());
  tbb::parallel_invoke([&] { sort_in_parts(left, parts / 2, less); },
                       [&] { sort_in_parts(right, parts - parts / 2, less); });
  // Only the items on which the halves overlap have to be merged.
  std::inplace_merge(std::upper_bound(left.data(), right.data(), right.front(), less), right.data(),
                     std::lower_bound(right.data(), right.data() + right.size(), left.back(), less),
                     less);
}

}  // namespace sorting

// A stable sort that is linear on records as collectors write them: in order, but for nested calls
// and for threads that flush late.
template <class T, class Less = std::less<>>
void sort_nearly_sorted(Column<T>& items, Less less = {}) {
  constexpr size_t kLeastItemsInPart = 1 << 16;
  const size_t parts = parts_worth_making(items.size() / kLeastItemsInPart);
  if (parts == 1) {
    sorting::sort_part(std::span(items), less);
  } else {
    // The caller may hold a lock, so its thread must take up no other work while it waits.
    tbb::this_task_arena::isolate([&] { sorting::sort_in_parts(std::span(items), parts, less); });
  }
  assert(std::is_sorted(items.begin(), items.end(), less));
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
