// Tables as Arrow columns, handed over through Arrow's C stream interface.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/column.h"
#include "model/table.h"

struct ArrowArrayStream;

namespace npuprof {

struct ArrowColumn {
  // Lengths of time are real microseconds, as in the CSV files. A double cannot hold a moment to
  // the nanosecond, so those are timestamps.
  enum class Type : uint8_t { kInteger, kReal, kTimestamp, kText };

  std::string name;
  Type type = Type::kInteger;
  size_t nulls = 0;
  Column<uint8_t> validity;
  Column<int64_t> values;  // The bits of doubles for kReal; offsets into `text` for kText.
  std::string text;

  bool is_valid(size_t row) const { return (validity[row / 8] >> (row % 8) & 1) != 0; }
};

// It refers neither to the table nor to its profile.
struct ArrowTable {
  explicit ArrowTable(const Table& table);

  size_t rows;
  std::vector<ArrowColumn> columns;
};

// One batch, whose buffers are the table's own. Readers keep the table alive.
void export_stream(std::shared_ptr<const ArrowTable> table, ArrowArrayStream& stream);

}  // namespace npuprof
