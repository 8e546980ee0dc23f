#include "model/table.h"

namespace npuprof {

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

}  // namespace npuprof
