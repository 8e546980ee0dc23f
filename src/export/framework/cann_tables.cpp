#include "export/framework/cann_tables.h"

#include <absl/container/fixed_array.h>

#include <algorithm>
#include <array>
#include <utility>

#include "export/catalogue.h"

namespace npuprof::inline exporting {
namespace {

std::string kernel_heading(const std::string& heading) {
  constexpr std::array<std::pair<std::string_view, const char*>, 6> kRenamed = {{
      {"Op Name", "Name"},
      {"OP Type", "Type"},
      {"Task Type", "Accelerator Core"},
      {"Task Start Time(us)", "Start Time(us)"},
      {"Task Duration(us)", "Duration(us)"},
      {"Task Wait Time(us)", "Wait Time(us)"},
  }};
  for (const auto& [from, to] : kRenamed) {
    if (heading == from) return to;
  }
  return heading;
}

}  // namespace

Table cann_summary(const Profile* profile, std::string_view key, std::string name) {
  Table table;
  for (const CatalogueEntry& entry : catalogue()) {
    if (profile != nullptr && entry.key == key && entry.summary != nullptr) {
      table = entry.summary(*profile);
    }
  }
  table.name = std::move(name);
  return table;
}

size_t find_column(const Table& table, std::string_view name) {
  const auto found = std::find_if(table.columns.begin(), table.columns.end(),
                                  [&](const ColumnSpec& column) { return column.name == name; });
  return static_cast<size_t>(found - table.columns.begin());
}

Table reshaped(Table source, std::string name, std::vector<ColumnSpec> columns, Reshape reshape) {
  return {std::move(name), std::move(columns), source.rows,
          [fill = std::move(source.fill), width = source.columns.size(),
           reshape = std::move(reshape)](size_t row, RowBuilder out) {
            constexpr size_t kCellsOnStack = 64;
            absl::FixedArray<Cell, kCellsOnStack> cells(width);
            fill(row, RowBuilder(cells.data()));
            reshape(row, {cells.data(), width}, out);
          }};
}

std::vector<ColumnSpec> columns_named(std::initializer_list<const char*> names,
                                      const char* sql_type) {
  std::vector<ColumnSpec> columns;
  for (const char* name : names) columns.push_back({name, sql_type});
  return columns;
}

std::vector<ColumnSpec> typed_columns(
    std::initializer_list<std::pair<std::initializer_list<const char*>, const char*>> groups) {
  std::vector<ColumnSpec> columns;
  for (const auto& [names, type] : groups) {
    for (const char* name : names) columns.push_back({name, type});
  }
  return columns;
}

Table kernel_details(const Profile* profile, KernelDetailsForm form) {
  Table summary = cann_summary(profile, "op_summary", "kernel_details");
  if (profile == nullptr) return summary;
  std::vector<std::string> headings;
  for (const ColumnSpec& column : summary.columns) headings.push_back(column.name);
  std::vector<size_t> sources;
  std::vector<ColumnSpec> columns;
  for (const std::string& heading : form.choose_columns(std::move(headings))) {
    const size_t source = find_column(summary, heading);
    if (source == summary.columns.size()) continue;
    sources.push_back(source);
    columns.push_back({kernel_heading(heading)});
  }
  if (!form.step_heading.empty()) {
    columns.insert(form.step_comes_first ? columns.begin() : columns.end(), {form.step_heading});
  }
  Reshape reshape = [sources, form = std::move(form), name = find_column(summary, "Op Name"),
                     start = find_column(summary, "Task Start Time(us)")](
                        size_t /*row*/, std::span<const Cell> cells, RowBuilder out) {
    const Text kernel = cells[name].text();
    const int64_t start_ns = cells[start].integer();
    const bool has_step = !form.step_heading.empty();
    if (has_step && form.step_comes_first) out.add(form.step_of(kernel, start_ns));
    for (const size_t source : sources) {
      out.add(source == name && form.name_of ? form.name_of(kernel, start_ns) : cells[source]);
    }
    if (has_step && !form.step_comes_first) out.add(form.step_of(kernel, start_ns));
  };
  return reshaped(std::move(summary), "kernel_details", std::move(columns), std::move(reshape));
}

}  // namespace npuprof::inline exporting
