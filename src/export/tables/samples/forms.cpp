#include "export/tables/samples/forms.h"

#include <fmt/core.h>

#include "base/split.h"
#include "export/tables/summaries.h"

namespace npuprof::inline exporting {

std::vector<ColumnSpec> database_columns(std::string_view list) {
  std::vector<ColumnSpec> columns;
  for (const std::string_view column : split(list, ' ')) {
    const auto parts = split(column, ':');
    columns.push_back({std::string(parts.front())});
    if (parts.size() > 1) columns.back().sql_type = parts.back();
  }
  return columns;
}

Summary::Summary(std::string name, std::initializer_list<const char*> columns)
    : name_(std::move(name)), columns_(summary_columns(columns)) {}

void Summary::add_row(const Device* device, std::vector<Cell> cells) {
  cells.insert(cells.begin(), device == nullptr ? Cell(Text("host")) : Cell(device->id));
  rows_.push_back(std::move(cells));
}

Text Summary::text(std::string_view text) { return (*texts_)[texts_->intern(text)]; }

Text Summary::quoted(double value) { return text(fmt::format("{:.3f}", value)); }

Table Summary::finish() && {
  // With rows of a device and of the host, even a JSON summary has to tell them apart.
  columns_.front().is_key = !rows_.empty() && rows_.front()[0].kind() != rows_.back()[0].kind();
  Table table = table_of_rows(std::move(name_), std::move(columns_), std::move(rows_));
  table.fill = [fill = std::move(table.fill), texts = texts_](size_t row, RowBuilder out) {
    fill(row, out);
  };
  return table;
}

}  // namespace npuprof::inline exporting
