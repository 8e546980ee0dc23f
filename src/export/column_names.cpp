#include "export/column_names.h"

#include <absl/container/fixed_array.h>
#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/strings.h"

namespace npuprof::inline exporting {
namespace {

struct Renaming {
  std::string_view current, in_cann8;
};

// msprof renamed these in January 2026, in its commit 14417d429.
constexpr auto kRenamedSinceCann8 = std::to_array<Renaming>({
    {"Block Num", "Block Dim"},
    {"Mix Block Num", "Mix Block Dim"},
    {"blockNum", "blockDim"},
    {"mixBlockNum", "mixBlockDim"},
});

}  // namespace

ColumnNames choose_column_names(std::string_view typed) {
  constexpr const char* kVariable = "NPUPROF_NAMES";
  const char* origin = typed.empty() ? kVariable : "--names";
  if (const char* value = std::getenv(kVariable); typed.empty() && value != nullptr) typed = value;
  const std::string word = absl::AsciiStrToLower(std::string(trim(typed)));
  if (word.empty() || word == "current") return ColumnNames::kCurrent;
  if (word == "cann8") return ColumnNames::kCann8;
  throw UsageError(fmt::format("{}: \"{}\" is neither current nor cann8", origin, typed));
}

Table with_column_names(Table table, ColumnNames names) {
  if (names == ColumnNames::kCurrent) return table;
  if (table.name == "COMPUTE_TASK_INFO") {
    // The vendor later gave the freed name blockDim to the shape of a SIMT launch.
    table = without_column(without_column(std::move(table), "blockDim"), "gridDim");
  }
  for (ColumnSpec& column : table.columns) {
    const auto* found = std::ranges::find(kRenamedSinceCann8, column.name, &Renaming::current);
    if (found != kRenamedSinceCann8.end()) column.name = found->in_cann8;
  }
  return table;
}

Table without_column(Table table, std::string_view name) {
  const auto found = std::ranges::find(table.columns, name, &ColumnSpec::name);
  if (found == table.columns.end()) return table;
  table.fill = [fill = std::move(table.fill), width = table.columns.size(),
                dropped = static_cast<size_t>(found - table.columns.begin())](size_t row,
                                                                              RowBuilder out) {
    constexpr size_t kCellsOnStack = 64;
    absl::FixedArray<Cell, kCellsOnStack> cells(width);
    fill(row, RowBuilder(cells.data()));
    for (size_t column = 0; column < width; ++column) {
      if (column != dropped) out.add(cells[column]);
    }
  };
  table.columns.erase(found);
  return table;
}

}  // namespace npuprof::inline exporting
