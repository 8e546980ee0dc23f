#include "write/database.h"

#include <fmt/format.h>

#include <deque>

#include "write/sqlite/trees.h"

namespace npuprof::inline write {
namespace {

// Table and column names are ours, never a user's, so they need no quoting.
std::string create_table_sql(const Table& table) {
  std::vector<std::string> columns;
  for (const ColumnSpec& column : table.columns) {
    columns.push_back(column.name + " " + column.sql_type + (column.is_key ? " PRIMARY KEY" : ""));
  }
  return fmt::format("CREATE TABLE {} ({})", table.name, fmt::join(columns, ", "));
}

std::string create_index_sql(const Table& table, const IndexSpec& index) {
  std::vector<std::string> columns;
  for (const size_t column : index.columns) columns.push_back(table.columns[column].name);
  return fmt::format("CREATE INDEX {} ON {} ({})", index.name, table.name, fmt::join(columns, ","));
}

}  // namespace

void write_database(std::span<const Table> tables, OutputFile& file, Progress& progress) {
  sqlite::PageFile pages(file);
  std::deque<std::string> statements;
  std::vector<std::vector<Cell>> schema;
  for (const Table& table : tables) {
    schema.push_back({Text("table"), Text(table.name), Text(table.name),
                      sqlite::write_table_tree(table, pages, progress),
                      Text(statements.emplace_back(create_table_sql(table)))});
    for (const IndexSpec& index : table.indexes) {
      schema.push_back({Text("index"), Text(index.name), Text(table.name),
                        sqlite::write_index_tree(table, index, pages),
                        Text(statements.emplace_back(create_index_sql(table, index)))});
    }
  }
  if (schema.empty()) return pages.finish(0);  // Only a root page may be empty.
  Progress uncounted;
  pages.finish(sqlite::write_table_tree(
      table_of_rows("sqlite_schema", {{"type"}, {"name"}, {"tbl_name"}, {"rootpage"}, {"sql"}},
                    std::move(schema)),
      pages, uncounted));
}

}  // namespace npuprof::inline write
