// Declares a table as a list of columns, each with its heading beside the function that gives its
// value, so that headings and values cannot get out of step:
//
//   make_table("TASK", rows.size(), [&](size_t index) { return rows[index]; },
//              column("startNs", [&](Row row) { return tasks.start_ns[row]; }), ...);
//
// The columns keep their own types, so the compiler joins their functions into one that fills a
// row. There is one indirect call for each row, and none for a cell.
#pragma once

#include <algorithm>
#include <cassert>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/table.h"

namespace npuprof::inline exporting {

template <class ValueOf>
struct DeclaredColumn {
  ColumnSpec spec;
  ValueOf value_of;

  void add_headings(std::vector<ColumnSpec>& columns) const { columns.push_back(spec); }
  void fill(const auto& row, RowBuilder& out) const { out.add(value_of(row)); }
};

template <class ValueOf>
DeclaredColumn<ValueOf> column(ColumnSpec spec, ValueOf value_of) {
  return {std::move(spec), std::move(value_of)};
}

template <class ValueOf>
DeclaredColumn<ValueOf> column(const char* heading, ValueOf value_of) {
  return {{heading}, std::move(value_of)};
}

template <class Inner>
struct OptionalColumn {
  bool is_present;
  Inner inner;

  void add_headings(std::vector<ColumnSpec>& columns) const {
    if (is_present) inner.add_headings(columns);
  }
  void fill(const auto& row, RowBuilder& out) const {
    if (is_present) inner.fill(row, out);
  }
};

// A column that only some chips or dialects have.
template <class ValueOf>
OptionalColumn<DeclaredColumn<ValueOf>> column_if(bool is_present, const char* heading,
                                                  ValueOf value_of) {
  return {is_present, column(heading, std::move(value_of))};
}

// `row_at` turns a row's number into what the columns' functions take. Anything with `add_headings`
// and `fill` can stand for a group of columns that are known only at run time.
template <class RowAt, class... Columns>
Table make_table(std::string name, size_t rows, RowAt row_at, Columns... columns) {
  Table table{std::move(name), {}, rows};
  (columns.add_headings(table.columns), ...);
  table.fill = [row_at = std::move(row_at), ... columns = std::move(columns)](size_t index,
                                                                              RowBuilder out) {
    const auto& row = row_at(index);
    (columns.fill(row, out), ...);
  };
  return table;
}

// The position of a column that the table has, so that an index survives a new column before it.
inline size_t place_of(std::string_view heading, const Table& table) {
  const auto found = std::ranges::find(table.columns, heading, &ColumnSpec::name);
  assert(found != table.columns.end());
  return static_cast<size_t>(found - table.columns.begin());
}

}  // namespace npuprof::inline exporting
