#include "read/import/database.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include "base/error.h"
#include "read/import/file_reader.h"

namespace npuprof::inline read {
namespace {

// "immutable" spares the locks and side files that a read-only folder would refuse.
std::string address_of(const std::filesystem::path& file) {
  std::string address = "file:";
  for (const char letter : std::filesystem::absolute(file).string()) {
    address += fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return address + "?mode=ro&immutable=1";
}

}  // namespace

Database::Database() {
  // The library's count of its memory is behind one lock for all threads.
  static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  (void)configured;
  sqlite3* handle = nullptr;
  sqlite3_open_v2(":memory:", &handle,
                  SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle, sqlite3_close_v2);
  // A file's views could run without end, and the vendor's databases have none.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
}

void Database::attach(const std::filesystem::path& file, const std::string& schema) {
  open_file(file);  // It names the cause, and refuses a pipe.
  const bool is_zipped = absl::AsciiStrToLower(file.extension().native()) == ".gz";
  Query(*this, fmt::format("ATTACH '{}' AS {}", is_zipped ? ":memory:" : address_of(file), schema))
      .next();
  if (is_zipped) {
    std::string& bytes = unzipped_.emplace_back(read_unzipped(file));
    // A database in memory cannot have a write-ahead log, which these two bytes may ask for.
    if (bytes.size() > 19) bytes[18] = bytes[19] = 1;
    sqlite3_deserialize(handle(), schema.c_str(), reinterpret_cast<unsigned char*>(bytes.data()),
                        std::ssize(bytes), std::ssize(bytes), SQLITE_DESERIALIZE_READONLY);
  }
  Query(*this, fmt::format("SELECT count(*) FROM {}.sqlite_schema", schema)).next();
}

bool Database::has(std::string_view table, std::string_view column) const {
  return sqlite3_table_column_metadata(handle(), nullptr, std::string(table).c_str(),
                                       column.empty() ? nullptr : std::string(column).c_str(),
                                       nullptr, nullptr, nullptr, nullptr, nullptr) == SQLITE_OK;
}

Query::Query(const Database& database, const std::string& sql) : database_(database.handle()) {
  sqlite3_stmt* statement = nullptr;
  const char* rest = nullptr;
  if (sqlite3_prepare_v2(database_, sql.c_str(), -1, &statement, &rest) != SQLITE_OK) {
    throw InputError(std::string_view(sqlite3_errmsg(database_)));
  }
  statement_.reset(statement, sqlite3_finalize);
  rest_ = rest;
  for (int column = 0; column < sqlite3_column_count(statement); ++column) {
    headings_.emplace_back(sqlite3_column_name(statement, column));
  }
}

bool Query::next() {
  const int status = sqlite3_step(handle());
  if (status != SQLITE_ROW && status != SQLITE_DONE)
    throw InputError(std::string_view(sqlite3_errmsg(database_)));
  return status == SQLITE_ROW;
}

Cell Query::cell(size_t column) const {
  if (column >= headings_.size()) return {};
  return cell_of(sqlite3_column_value(handle(), static_cast<int>(column)));
}

Cell cell_of(sqlite3_value* value) {
  switch (sqlite3_value_type(value)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
      return sqlite3_value_int64(value);
    case SQLITE_FLOAT:
      return Real{sqlite3_value_double(value)};
    default:
      const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
      return Text(text == nullptr ? "" : text, static_cast<uint32_t>(sqlite3_value_bytes(value)),
                  false);
  }
}

int64_t Query::integer(int column) const { return sqlite3_column_int64(handle(), column); }

bool Query::is_null(int column) const {
  return sqlite3_column_type(handle(), column) == SQLITE_NULL;
}

}  // namespace npuprof::inline read
