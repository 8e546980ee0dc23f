// A capture's tables, as the frameworks pass them on. None may outlive the profile.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/profile.h"
#include "model/table.h"

namespace npuprof::inline exporting {

// The catalogue's summary with that key, under another name. It has no rows if the profile is null.
Table cann_summary(const Profile* profile, std::string_view key, std::string name);

// Where a table has no such column, the number of its columns.
size_t find_column(const Table& table, std::string_view name);

// Makes each row from the cells of the same row of `source`.
using Reshape = std::function<void(size_t row, std::span<const Cell> cells, RowBuilder out)>;
Table reshaped(Table source, std::string name, std::vector<ColumnSpec> columns, Reshape reshape);

std::vector<ColumnSpec> columns_named(std::initializer_list<const char*> names,
                                      const char* sql_type = "INTEGER");

// Each list of names has the type that follows it.
std::vector<ColumnSpec> typed_columns(
    std::initializer_list<std::pair<std::initializer_list<const char*>, const char*>> groups);

// The frameworks leave a cell empty where the capture's own files say "N/A".
inline constexpr Text kBlank = "";

inline Real in_megabytes(double bytes) { return {bytes / (1 << 20), 8}; }
inline Real in_kilobytes(double bytes) { return {bytes / (1 << 10), 8}; }

struct KernelDetailsForm {
  // Headings of op_summary, in the order wanted. Those that it lacks are passed over.
  std::function<std::vector<std::string>(std::vector<std::string> all)> choose_columns;
  // Empty for no step column.
  std::string step_heading = {};
  bool step_comes_first = true;  // Otherwise last.
  // Both are called from many threads, with the kernel's name and start. A Text that `name_of`
  // returns has to last until the thread's next call.
  std::function<Cell(Text name, int64_t start_ns)> step_of = {};
  std::function<Text(Text name, int64_t start_ns)> name_of = {};
};

// op_summary, with the frameworks' headings.
Table kernel_details(const Profile* profile, KernelDetailsForm form);

}  // namespace npuprof::inline exporting
