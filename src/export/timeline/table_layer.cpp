#include "export/timeline/table_layer.h"

#include <algorithm>
#include <memory>

namespace npuprof::inline exporting {
namespace {

void emit_table_rows(const Table& table, int64_t start_ns, size_t begin, size_t end,
                     EventSink& sink) {
  std::vector<Cell> cells(table.columns.size());
  std::vector<Argument> arguments;
  arguments.reserve(cells.size());
  for (const ColumnSpec& column : table.columns) arguments.push_back({Text(column.name), {}});
  const auto first_of = [&](Cell::Kind kind) {
    return std::find_if(cells.begin(), cells.end(),
                        [&](const Cell& cell) { return cell.kind() == kind; });
  };
  for (size_t row = begin; row < end; ++row) {
    fill_row(table, row, cells.data());
    for (size_t column = 0; column < cells.size(); ++column) {
      const Cell& cell = cells[column];
      // The columns' names say microseconds.
      const bool is_span = cell.kind() == Cell::Kind::kDuration;
      arguments[column].value = is_span ? Real{static_cast<double>(cell.integer()) / 1e3} : cell;
    }
    const auto name = first_of(Cell::Kind::kText);
    const auto time = first_of(Cell::Kind::kInstant);
    sink.instant({0, name == cells.end() ? Text(table.name) : name->text(),
                  time == cells.end() ? start_ns : time->integer(), 0, arguments});
  }
}

}  // namespace

Layers table_layers(const Profile& profile, Table table) {
  constexpr uint32_t kLastSortIndex = 31;
  if (table.rows == 0) return {};
  const auto shared = std::make_shared<const Table>(std::move(table));
  Layer layer = make_layer(profile, nullptr, shared->name, kLastSortIndex);
  layer.label = "Summary";
  layer.tracks = {{0, shared->name}};
  layer.sources.push_back({shared->rows, [shared, start_ns = profile.session.start_ns](
                                             size_t begin, size_t end, EventSink& sink) {
                             emit_table_rows(*shared, start_ns, begin, end, sink);
                           }});
  return {std::move(layer)};
}

}  // namespace npuprof::inline exporting
