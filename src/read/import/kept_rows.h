// Keeps the rows of an export's file in memory, as a table.
#pragma once

#include <optional>
#include <string>

#include "model/graphs.h"
#include "read/import/rows.h"

namespace npuprof::inline read {

// The column that says when a row's event starts, or Rows::kNoColumn.
size_t moment_column(const Rows& rows);

// Keeps the rows of a CSV file. Its cells become numbers and moments where they are such, as in the
// tables of raw data. With a window, only the rows that start in it are kept.
Table keep_rows(Rows& rows, std::string name, std::optional<Interval> window = std::nullopt);

// Keeps the rows of a database, whose cells have their types already.
Table keep_cells(Rows& rows, std::string name);

}  // namespace npuprof::inline read
