// What tables hand to writers: typed cells, a row at a time, with no storage of their own.
#pragma once

#include <cassert>
#include <concepts>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "model/string_pool.h"
#include "model/text.h"

namespace npuprof::inline model {

// Both are nanoseconds. Text formats show microseconds, with three exact decimals.
struct Duration {
  int64_t ns;
};
struct Instant {
  int64_t ns;
};

// A number that text formats round, and the database keeps whole.
struct Real {
  double value;
  uint8_t decimals = 3;
};

class Cell {
 public:
  enum class Kind : uint8_t { kMissing, kInteger, kDuration, kInstant, kReal, kText };

  // NOLINTBEGIN(google-explicit-constructor): a row reads as a plain list of values.
  Cell() = default;
  Cell(std::integral auto value)
      : integer_(static_cast<int64_t>(value)), tag_(tag(Kind::kInteger)) {}
  Cell(StringId id) : Cell(static_cast<uint32_t>(id)) {}
  Cell(Duration value) : integer_(value.ns), tag_(tag(Kind::kDuration)) {}
  Cell(Instant value) : integer_(value.ns), tag_(tag(Kind::kInstant)) {}
  Cell(Real real) : real_(real.value), tag_(tag(Kind::kReal, real.decimals)) {}
  Cell(Text text)
      : text_(text.view().data()),
        tag_(tag(Kind::kText, text.is_plain() ? 1 : 0, text.view().size())) {}
  // NOLINTEND(google-explicit-constructor)

  Kind kind() const { return static_cast<Kind>(tag_ & 0xFF); }
  int64_t integer() const { return integer_; }  // Also the nanoseconds of a time.
  // Times are microseconds. What is no number is 0.
  double number() const {
    if (kind() == Kind::kReal) return real_;
    if (kind() == Kind::kText) return 0;
    return static_cast<double>(integer_) / (kind() == Kind::kInteger ? 1 : 1e3);
  }
  Real real() const { return {real_, detail()}; }
  Text text() const { return {text_, static_cast<uint32_t>(text_size()), detail() != 0}; }
  size_t text_size() const { return tag_ >> 32; }  // 0 for other kinds.

 private:
  // One word, because copying fields that were just stored one by one stalls the processor.
  static constexpr uint64_t tag(Kind kind, uint64_t detail = 0, uint64_t size = 0) {
    return static_cast<uint64_t>(kind) | detail << 8 | size << 32;
  }
  uint8_t detail() const { return static_cast<uint8_t>(tag_ >> 8); }

  union {
    int64_t integer_ = 0;
    double real_;
    const char* text_;
  };
  uint64_t tag_ = tag(Kind::kMissing);
};

class RowBuilder {
 public:
  explicit RowBuilder(Cell* cells) : next_(cells) {}
  template <class... Values>
  void add(Values... values) {
    ((*next_++ = Cell(values)), ...);
  }

 private:
  Cell* next_;
};

struct ColumnSpec {
  std::string name;
  std::string sql_type = "INTEGER";
  bool is_key = false;  // The database's row id: rows must come in its order.
};

struct IndexSpec {
  std::string name;
  std::vector<size_t> columns;  // One or two, of integers that are never missing. Not the key.
};

struct Table {
  std::string name;
  std::vector<ColumnSpec> columns;
  size_t rows = 0;
  // Adds one value for each column. It is called from many threads, for rows in any order.
  // A row's text need last only until that thread fills its next row.
  std::function<void(size_t row, RowBuilder out)> fill = {};
  std::vector<IndexSpec> indexes = {};
};

// Whether `fill` gives this row exactly one value for each column.
bool has_declared_width(const Table& table, size_t row);

// `cells` must have room for the table's columns.
inline void fill_row(const Table& table, size_t row, Cell* cells) {
  assert(row < table.rows && has_declared_width(table, row));
  table.fill(row, RowBuilder(cells));
}

// `fill` counts its rows from 0.
void append_rows(Table& table, size_t rows, std::function<void(size_t row, RowBuilder out)> fill);

// A table small enough to be held as cells.
Table table_of_rows(std::string name, std::vector<ColumnSpec> columns,
                    std::vector<std::vector<Cell>> rows);

Table without_first_column(Table table);

}  // namespace npuprof::inline model
