#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace npuprof::inline base {

void* allocate_column(size_t bytes);
void free_column(void* data, size_t bytes) noexcept;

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
  bool operator==(const ColumnAllocator& /*other*/) const { return true; }
};

template <class T>
using Column = std::vector<T, ColumnAllocator<T>>;

using Row = uint32_t;
inline constexpr Row kNoRow = UINT32_MAX;

template <class Container>
void release(Container& container) {
  Container().swap(container);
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
