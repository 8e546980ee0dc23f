// Launches and runs are looked up by stream, task id and context, packed into one key.
#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cstdint>
#include <span>

#include "base/column.h"

namespace npuprof::inline read {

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
  assert(std::ranges::is_sorted(items, {}, &T::key));
}

// Finds the items with a key. A stream's tasks come in the order of their ids, so each search
// widens from where that stream's last one ended.
template <class T>
class KeySearch {
 public:
  explicit KeySearch(const Column<T>& sorted) : sorted_(sorted) {}

  std::span<const T> with_key(uint64_t key) {
    size_t& last = last_found_[(key >> 48) % last_found_.size()];
    last = first_not(last, [&](const T& item) { return item.key < key; });
    const size_t end = first_not(last, [&](const T& item) { return item.key <= key; });
    return std::span(sorted_).subspan(last, end - last);
  }

 private:
  template <class IsBefore>
  size_t first_not(size_t guess, IsBefore is_before) const {
    const T* const items = sorted_.data();
    size_t low = guess;
    size_t high = guess;
    for (size_t step = 1; low > 0 && !is_before(items[low - 1]); step *= 2) {
      high = low - 1;
      low -= std::min(step, low);
    }
    for (size_t step = 1; high < sorted_.size() && is_before(items[high]); step *= 2) {
      low = high + 1;
      high = std::min(high + step, sorted_.size());
    }
    return static_cast<size_t>(std::partition_point(items + low, items + high, is_before) - items);
  }

  const Column<T>& sorted_;
  std::array<size_t, 256> last_found_{};
};

}  // namespace npuprof::inline read
