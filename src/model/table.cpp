#include "model/table.h"

#include <algorithm>
#include <cassert>

namespace npuprof::inline model {

// A RowBuilder is a bare pointer, to keep the row loop fast, and so it cannot count. Instead the
// row is written over cells that hold a mark, with spare ones behind them.
bool has_declared_width(const Table& table, size_t row) {
  constexpr size_t kSpareCells = 8;
  constexpr uint8_t kMark = UINT8_MAX;  // No number has this many decimals.
  std::vector<Cell> cells(table.columns.size() + kSpareCells, Real{0, kMark});
  table.fill(row, RowBuilder(cells.data()));
  const auto unwritten = std::ranges::count_if(cells, [](const Cell& cell) {
    return cell.kind() == Cell::Kind::kReal && cell.real().decimals == kMark;
  });
  return unwritten == kSpareCells;
}

void append_rows(Table& table, size_t rows, std::function<void(size_t row, RowBuilder out)> fill) {
  if (rows == 0) return;
  if (table.rows == 0) {
    table.fill = std::move(fill);
  } else {
    table.fill = [earlier = std::move(table.fill), later = std::move(fill), first = table.rows](
                     size_t row, RowBuilder out) {
      row < first ? earlier(row, out) : later(row - first, out);
    };
  }
  table.rows += rows;
}

Table table_of_rows(std::string name, std::vector<ColumnSpec> columns,
                    std::vector<std::vector<Cell>> rows) {
  assert(std::ranges::all_of(rows, [&](const auto& row) { return row.size() == columns.size(); }));
  const size_t count = rows.size();
  return {std::move(name), std::move(columns), count,
          [rows = std::move(rows)](size_t row, RowBuilder out) {
            for (const Cell& cell : rows[row]) out.add(cell);
          }};
}

Table without_first_column(Table table) {
  table.fill = [fill = std::move(table.fill), width = table.columns.size()](size_t row,
                                                                            RowBuilder out) {
    thread_local std::vector<Cell> cells;
    cells.resize(width);
    fill(row, RowBuilder(cells.data()));
    for (size_t column = 1; column < width; ++column) out.add(cells[column]);
  };
  table.columns.erase(table.columns.begin());
  return table;
}

}  // namespace npuprof::inline model
