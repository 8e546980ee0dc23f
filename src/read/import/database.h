// SQLite databases that we only read.
#pragma once

#include <deque>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "read/import/rows.h"

struct sqlite3;
struct sqlite3_stmt;
struct sqlite3_value;

namespace npuprof::inline read {

// Failures throw an InputError with SQLite's words.
class Database {
 public:
  Database();  // Empty, in memory.
  explicit Database(const std::filesystem::path& file) : Database() { attach(file, "file"); }

  // The file's tables can then be named with or without the schema.
  void attach(const std::filesystem::path& file, const std::string& schema);
  bool has(std::string_view table, std::string_view column = "") const;
  sqlite3* handle() const { return handle_.get(); }

 private:
  std::deque<std::string> unzipped_;
  std::shared_ptr<sqlite3> handle_;
};

Cell cell_of(sqlite3_value* value);

class Query final : public Rows {
 public:
  Query(const Database& database, const std::string& sql);

  bool next() override;
  Cell cell(size_t column) const override;
  // Also reads a number that is stored as text. Returns 0 for null.
  int64_t integer(int column) const;
  bool is_null(int column) const;

  sqlite3_stmt* handle() const { return statement_.get(); }
  // Returns the SQL text that followed the first statement.
  const std::string& rest() const { return rest_; }

 private:
  sqlite3* database_;
  std::shared_ptr<sqlite3_stmt> statement_;
  std::string rest_;
};

}  // namespace npuprof::inline read
