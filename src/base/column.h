#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <vector>

namespace npuprof::inline base {

void* allocate_column(size_t bytes);
void free_column(void* data, size_t bytes) noexcept;

// Stands for an element that is left as it is in memory.
struct Unset {};

// Large columns get a mapping of their own: huge pages spare most page faults, and a freed
// column goes straight back to the system, which keeps the peak low.
template <class T>
struct ColumnAllocator {
  using value_type = T;
  ColumnAllocator() = default;
  template <class Other>
  explicit ColumnAllocator(const ColumnAllocator<Other>& /*other*/) {}
  T* allocate(size_t count) { return static_cast<T*>(allocate_column(count * sizeof(T))); }
  void deallocate(T* data, size_t count) noexcept { free_column(data, count * sizeof(T)); }
  void construct(T* /*element*/, Unset /*unset*/) noexcept {}
  bool operator==(const ColumnAllocator& /*other*/) const { return true; }
};

template <class T>
using Column = std::vector<T, ColumnAllocator<T>>;

using Row = uint32_t;
inline constexpr Row kNoRow = UINT32_MAX;

// A column for a parallel loop that writes every row. Its pages are first touched there, so the
// kernel clears them on all threads, and nothing is written twice.
template <class T>
Column<T> unset_column(size_t rows) {
  static_assert(std::is_trivially_copyable_v<T>);
  struct Counter {
    // NOLINTBEGIN(readability-identifier-naming): std::iterator_traits reads these.
    using iterator_category [[maybe_unused]] = std::forward_iterator_tag;
    using difference_type [[maybe_unused]] = ptrdiff_t;
    using value_type [[maybe_unused]] = Unset;
    using reference [[maybe_unused]] = Unset;
    using pointer [[maybe_unused]] = void;
    // NOLINTEND(readability-identifier-naming)
    size_t row;
    Unset operator*() const { return {}; }
    Counter& operator++() { return ++row, *this; }
    bool operator==(const Counter&) const = default;
  };
  return Column<T>(Counter{0}, Counter{rows});
}

template <class Container>
void release(Container& container) {
  Container().swap(container);
}

template <class T>
void move_to_end(Column<T>& from, Column<T>& to) {
  if (to.empty()) return to.swap(from);
  to.insert(to.end(), from.begin(), from.end());
  release(from);
}

// The rows in [begin, end) that `keep` accepts.
template <class Predicate>
Column<Row> select_rows(size_t begin, size_t end, Predicate keep) {
  Column<Row> rows;
  rows.reserve(end - begin);
  for (auto row = static_cast<Row>(begin); row < end; ++row) {
    if (keep(row)) rows.push_back(row);
  }
  return rows;
}

}  // namespace npuprof::inline base
