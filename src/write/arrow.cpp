#include "write/arrow.h"

#include <fmt/core.h>

#include <bit>
#include <map>

namespace npuprof::inline write {
namespace {

using Kind = Cell::Kind;
using Type = ArrowColumn::Type;

constexpr unsigned bit(Kind kind) { return 1U << static_cast<unsigned>(kind); }

bool is_null(const Cell& cell) {
  return cell.kind() == Kind::kMissing ||
         (cell.kind() == Kind::kText && cell.text().view() == "N/A");
}

template <class Visit>
void for_each_cell(const Table& table, Visit visit) {
  std::vector<Cell> cells(table.columns.size());
  for (size_t row = 0; row < table.rows; ++row) {
    fill_row(table, row, cells.data());
    for (size_t column = 0; column < cells.size(); ++column) visit(row, column, cells[column]);
  }
}

// Some tables leave a cell among numbers empty.
bool is_blank(const Cell& cell) { return cell.kind() == Kind::kText && cell.text_size() == 0; }

std::vector<Type> find_types(const Table& table) {
  std::vector<unsigned> kinds(table.columns.size());
  for_each_cell(table, [&](size_t /*row*/, size_t column, const Cell& cell) {
    if (!is_null(cell) && !is_blank(cell)) kinds[column] |= bit(cell.kind());
  });
  std::vector<Type> types;
  types.reserve(kinds.size());
  for (const unsigned seen : kinds) {
    types.push_back(seen == 0 || (seen & bit(Kind::kText)) != 0 ? Type::kText
                    : seen == bit(Kind::kInteger)               ? Type::kInteger
                    : (seen & bit(Kind::kInstant)) != 0         ? Type::kTimestamp
                                                                : Type::kReal);
  }
  return types;
}

double real_of(const Cell& cell) {
  if (cell.kind() == Kind::kReal) return cell.real().value;
  return static_cast<double>(cell.integer()) / (cell.kind() == Kind::kInteger ? 1 : 1000);
}

void put(const Cell& cell, size_t row, ArrowColumn& column) {
  const bool is_text = column.type == Type::kText;
  if (is_null(cell) || (is_blank(cell) && !is_text)) {
    ++column.nulls;
  } else {
    column.validity[row / 8] |= static_cast<uint8_t>(1U << (row % 8));
    if (!is_text) {
      column.values[row] =
          column.type == Type::kReal ? std::bit_cast<int64_t>(real_of(cell)) : cell.integer();
    } else if (cell.kind() == Kind::kText) {
      column.text += cell.text().view();
    } else if (cell.kind() == Kind::kInteger) {
      column.text += std::to_string(cell.integer());
    } else {
      column.text += fmt::format("{}", real_of(cell));
    }
  }
  if (is_text) column.values[row + 1] = static_cast<int64_t>(column.text.size());
}

}  // namespace

ArrowTable::ArrowTable(const Table& table) : rows(table.rows) {
  const std::vector<Type> types = find_types(table);
  std::map<std::string, int> uses;  // Data frames need distinct names.
  for (size_t index = 0; index < types.size(); ++index) {
    const std::string& name = table.columns[index].name;
    const int use = ++uses[name];
    columns.push_back({.name = use == 1 ? name : fmt::format("{} {}", name, use),
                       .type = types[index],
                       .validity = Column<uint8_t>(rows / 8 + 1, 0),
                       .values = Column<int64_t>(rows + 1, 0)});
  }
  for_each_cell(
      table, [&](size_t row, size_t column, const Cell& cell) { put(cell, row, columns[column]); });
}

}  // namespace npuprof::inline write
