// Tables as columns in Arrow's layout, for the Python package.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/column.h"
#include "model/table.h"

namespace npuprof::inline write {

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
};

// It refers neither to the table nor to its profile.
struct ArrowTable {
  explicit ArrowTable(const Table& table);

  size_t rows;
  std::vector<ArrowColumn> columns;
};

}  // namespace npuprof::inline write
