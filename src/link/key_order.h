// Launches and runs are looked up by stream, task id and context, packed into one key.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "base/column.h"

namespace npuprof {

constexpr uint64_t task_key(uint16_t stream, uint16_t task, uint32_t context) {
  return uint64_t{stream} << 48 | uint64_t{task} << 32 | context;
}

// A stable radix sort, so items with one key stay in time order. Contexts take few values, so a
// first pass only parts subtasks from tasks, and the comparison sort sees the subtasks alone.
template <class T>
void sort_by_key(Column<T>& items) {
  const auto context = [](const T& item) { return static_cast<uint32_t>(item.key); };
  Column<T> other;
  other.reserve(items.size());
  const auto is_subtask = [&](const T& item) { return context(item) != UINT32_MAX; };
  std::copy_if(items.begin(), items.end(), std::back_inserter(other), is_subtask);
  const auto by_context = [&](const T& a, const T& b) { return context(a) < context(b); };
  if (!std::is_sorted(other.begin(), other.end(), by_context)) {
    std::stable_sort(other.begin(), other.end(), by_context);
  }
  std::remove_copy_if(items.begin(), items.end(), std::back_inserter(other), is_subtask);
  items.swap(other);
  for (const int shift : {32, 48}) {
    std::vector<Row> starts((1 << 16) + 1);
    for (const T& item : items) ++starts[(item.key >> shift & 0xFFFF) + 1];
    for (size_t digit = 1; digit < starts.size(); ++digit) starts[digit] += starts[digit - 1];
    for (const T& item : items) other[starts[item.key >> shift & 0xFFFF]++] = item;
    items.swap(other);
  }
}

template <class T>
std::span<const T> with_key(const Column<T>& sorted, uint64_t key) {
  const auto begin = std::partition_point(sorted.begin(), sorted.end(),
                                          [&](const T& item) { return item.key < key; });
  size_t reach = 1;
  const auto left = static_cast<size_t>(sorted.end() - begin);
  while (reach < left && begin[static_cast<ptrdiff_t>(reach)].key == key) reach *= 2;
  const auto end =
      std::partition_point(begin, begin + static_cast<ptrdiff_t>(std::min(reach, left)),
                           [&](const T& item) { return item.key == key; });
  return {begin, end};
}

}  // namespace npuprof
