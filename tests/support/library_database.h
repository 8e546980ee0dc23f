// libsqlite3: the reference for the page writer in tests, fuzzing and benchmarks.
#pragma once

#include <sqlite3.h>

#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/table.h"

namespace npuprof {

class LibraryDatabase {
 public:
  explicit LibraryDatabase(const std::filesystem::path& path) {
    sqlite3* opened = nullptr;
    const int code = sqlite3_open(path.c_str(), &opened);
    database_.reset(opened);
    expect(code, SQLITE_OK);
    run("PRAGMA journal_mode = OFF");
    run("PRAGMA synchronous = OFF");
  }

  // Each result row as one text.
  std::vector<std::string> run(const std::string& sql) {
    const Statement statement = prepare(sql);
    std::vector<std::string> rows;
    int code = SQLITE_OK;
    while ((code = sqlite3_step(statement.get())) == SQLITE_ROW) {
      std::string& row = rows.emplace_back();
      for (int column = 0; column < sqlite3_column_count(statement.get()); ++column) {
        const auto* text = sqlite3_column_text(statement.get(), column);
        if (column > 0) row += '|';
        row += text == nullptr ? "NULL" : reinterpret_cast<const char*>(text);
      }
    }
    expect(code, SQLITE_DONE);
    return rows;
  }

  bool is_sound() { return run("PRAGMA integrity_check") == std::vector<std::string>{"ok"}; }

  // The library's fast way: one prepared insert, one transaction, indexes last.
  void add(const Table& table) {
    std::string columns, places;
    for (const ColumnSpec& column : table.columns) {
      columns += "," + column.name + " " + column.sql_type + (column.is_key ? " PRIMARY KEY" : "");
      places += ",?";
    }
    run("BEGIN");
    run("CREATE TABLE " + table.name + " (" + columns.substr(1) + ")");
    const Statement insert =
        prepare("INSERT INTO " + table.name + " VALUES (" + places.substr(1) + ")");
    std::vector<Cell> cells(table.columns.size());
    for (size_t row = 0; row < table.rows; ++row) {
      table.fill(row, RowBuilder(cells.data()));
      int place = 0;
      for (const Cell& cell : cells) expect(bind(insert.get(), ++place, cell), SQLITE_OK);
      expect(sqlite3_step(insert.get()), SQLITE_DONE);
      sqlite3_reset(insert.get());
    }
    for (const IndexSpec& index : table.indexes) {
      std::string names;
      for (const size_t column : index.columns) names += "," + table.columns[column].name;
      run("CREATE INDEX " + index.name + " ON " + table.name + " (" + names.substr(1) + ")");
    }
    run("COMMIT");
  }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

  static int bind(sqlite3_stmt* statement, int place, const Cell& cell) {
    switch (cell.kind()) {
      case Cell::Kind::kMissing:
        return sqlite3_bind_null(statement, place);
      case Cell::Kind::kReal:
        return sqlite3_bind_double(statement, place, cell.real().value);
      case Cell::Kind::kText:
        return sqlite3_bind_text(statement, place, cell.text().view().data(),
                                 static_cast<int>(cell.text_size()), SQLITE_STATIC);
      default:
        return sqlite3_bind_int64(statement, place, cell.integer());
    }
  }

  Statement prepare(const std::string& sql) {
    sqlite3_stmt* statement = nullptr;
    expect(sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &statement, nullptr), SQLITE_OK);
    return {statement, sqlite3_finalize};
  }

  void expect(int code, int wanted) const {
    if (code != wanted) throw std::runtime_error(sqlite3_errmsg(database_.get()));
  }

  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, sqlite3_close};
};

}  // namespace npuprof
