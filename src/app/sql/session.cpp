#include "app/sql/session.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <set>

#include "analyse/answers/report.h"
#include "app/sql/statistics.h"
#include "app/sql/virtual_table.h"
#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "export/input_tables.h"
#include "model/trace/forms.h"
#include "read/import/database.h"

namespace npuprof::inline app {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kLongestValue = 64 << 20;
constexpr int kStepsBetweenChecks = 1000;

// The rest is refused because it writes; these two would not count as writing.
int authorise(void* /*state*/, int action, const char* first, const char* /*second*/,
              const char* /*schema*/, const char* /*view*/) {
  const bool is_harmless_pragma =
      action == SQLITE_PRAGMA && sqlite3_stricmp(first, "table_info") == 0;
  const bool is_refused =
      action == SQLITE_ATTACH || action == SQLITE_DETACH || action == SQLITE_PRAGMA;
  return is_refused && !is_harmless_pragma ? SQLITE_DENY : SQLITE_OK;
}

}  // namespace

struct SqlSession::State {
  explicit State(OpenInput& input) : vendors_tables(input) {}

  InputTables vendors_tables;
  Database database;
  std::vector<std::string> names;
  std::set<std::string> taken;  // In lower case.
  Clock::time_point deadline;
  std::optional<InputError> unreadable;  // SQLite would pass it on as the query's fault.

  // SQL ignores letter case, so the database's HBM needs another name than the summary hbm.
  void add(std::string name, std::function<Table()> make, std::string_view prefix) {
    while (!taken.insert(absl::AsciiStrToLower(name)).second) name.insert(0, prefix);
    add_virtual_table(database.handle(), names.emplace_back(std::move(name)),
                      [this, make = std::move(make)] {
                        try {
                          return make();
                        } catch (const InputError& error) {
                          throw InputError(unreadable.emplace(error));
                        }
                      });
  }

  void attach(const std::filesystem::path& file, const std::string& schema) {
    if (file.empty()) return;
    try {
      database.attach(file, schema);
      Query tables(database,
                   fmt::format("SELECT name FROM {}.sqlite_schema WHERE type = 'table'", schema));
      while (tables.next()) taken.insert(absl::AsciiStrToLower(names.emplace_back(tables.text(0))));
    } catch (const InputError& error) {
      throw InputError(say("{}: {}", file.native(), error.message()));
    }
  }
};

SqlSession::SqlSession(OpenInput& input, const std::function<const Trace&()>& trace)
    : state_(std::make_unique<State>(input)) {
  State& state = *state_;
  const bool is_raw = input.recording() != nullptr;
  // A database's own tables cannot be narrowed.
  if (!is_raw && !input.narrows_export()) {
    state.attach(input.input().exported.database, "profile");
    state.attach(input.input().exported.analysis_database, "analysis");
  }
  for (NamedTable& table : state.vendors_tables.summaries()) {
    state.add(table.name, std::move(table.make), is_raw ? "db_" : "csv_");
  }
  for (const std::span tables : {trace_tables(), answer_tables()}) {
    for (const TraceTable& table : tables)
      state.add(
          std::string(table.name), [trace, &table] { return table.make(trace()); }, "trace_");
  }
  const auto list = [&state] {
    return Table{"tables", {{"name"}}, state.names.size(), [&state](size_t row, RowBuilder out) {
                   out.add(Text(state.names[row]));
                 }};
  };
  state.add("tables", list, "all_");
  sqlite3* handle = state.database.handle();
  add_statistics(handle);
  sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, kLongestValue);
  // Otherwise a mistyped "Op Nmae" would be a string, and not an error.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  sqlite3_set_authorizer(handle, authorise, nullptr);
  const auto is_late = [](void* own) {
    return Clock::now() > static_cast<State*>(own)->deadline ? 1 : 0;
  };
  sqlite3_progress_handler(handle, kStepsBetweenChecks, is_late, &state);
}

SqlSession::~SqlSession() = default;

void SqlSession::run(const std::string& sql, const QueryResults& results,
                     std::optional<std::chrono::milliseconds> time_limit) {
  state_->deadline = Clock::time_point::max();
  try {
    Query query(state_->database, sql);
    if (query.handle() == nullptr) throw UsageError("the query is empty");
    if (sqlite3_stmt_readonly(query.handle()) == 0)
      throw UsageError("the tables are read-only, so a query may only read");
    if (Query(state_->database, query.rest()).handle() != nullptr)
      throw UsageError("give one statement at a time");
    // Preparing has made the tables, which is not the query's fault.
    if (time_limit) state_->deadline = Clock::now() + *time_limit;
    std::vector<Cell> cells(query.headings().size());
    bool has_row = query.next();
    results.columns(query.headings());
    for (; has_row; has_row = query.next()) {
      for (size_t column = 0; column < cells.size(); ++column) cells[column] = query.cell(column);
      if (!results.row(cells)) break;
    }
  } catch (const InputError& error) {
    if (const auto unreadable = std::exchange(state_->unreadable, {}))
      throw InputError(*unreadable);
    const std::string_view cause = error.what();
    if (cause == "interrupted")
      throw Error(fmt::format("the query took more than {} ms", time_limit->count()));
    throw UsageError(
        fmt::format("SQL: {}{}", cause,
                    cause.starts_with("no such table") ? "; SELECT * FROM tables lists them" : ""));
  }
}

std::string exact_text(const Cell& cell) {
  if (cell.kind() == Cell::Kind::kInteger) return fmt::to_string(cell.integer());
  if (cell.kind() != Cell::Kind::kReal)
    return cell.kind() == Cell::Kind::kText ? valid_utf8(cell.text().view()) : "";
  // Sums of microseconds are not exact in binary; a time since 1970 needs all of its digits.
  const double value = cell.real().value;
  return std::abs(value) < 1e12 ? fmt::format("{:.15g}", value) : fmt::to_string(value);
}

}  // namespace npuprof::inline app
