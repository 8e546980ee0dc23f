// The vendor has renamed columns between its releases, and users' scripts ask for them by name.
// Tables are made with today's names, and get an older release's only as they are handed out.
#pragma once

#include <cstdint>
#include <string_view>

#include "model/table.h"

namespace npuprof::inline exporting {

enum class ColumnNames : uint8_t { kCurrent, kCann8 };

// By the value of `--names`, or if that is empty by the variable NPUPROF_NAMES. Throws a UsageError
// for an unknown word.
ColumnNames choose_column_names(std::string_view typed = {});

Table with_column_names(Table table, ColumnNames names);

// The table stays as it is if it has no such column. The column must not be indexed.
Table without_column(Table table, std::string_view name);

}  // namespace npuprof::inline exporting
