// SQLite builds no index on a virtual table, so a join would be quadratic. We sort the rows by the
// hash of a column when a query first looks a value up in it.
#include "app/sql/virtual_table.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/column.h"
#include "base/strings.h"
#include "read/import/database.h"

namespace npuprof::inline app {
namespace {

using Make = std::function<Table()>;
using Lookup = Column<std::pair<uint64_t, Row>>;

// Equal values have equal hashes, and SQLite checks each row that we offer. It may take a text for
// a number, so such a text counts as one.
uint64_t hash_of(const Cell& cell) {
  if (cell.kind() == Cell::Kind::kMissing) return 0;
  if (cell.kind() != Cell::Kind::kText) return std::hash<double>()(cell.number());
  const std::optional<double> number = parse_number<double>(cell.text().view());
  return number ? std::hash<double>()(*number) : std::hash<std::string_view>()(cell.text().view());
}

struct VirtualTable : sqlite3_vtab {
  Table table;
  std::map<int, Lookup> lookups;

  const Lookup& lookup(int column) {
    Lookup& found = lookups[column];
    if (found.size() == table.rows) return found;
    found.resize(table.rows);
    tbb::parallel_for(tbb::blocked_range<size_t>(0, table.rows), [&](const auto& range) {
      std::vector<Cell> cells(table.columns.size());
      for (size_t row = range.begin(); row < range.end(); ++row) {
        fill_row(table, row, cells.data());
        found[row] = {hash_of(cells[column]), static_cast<Row>(row)};
      }
    });
    tbb::parallel_sort(found);
    return found;
  }
};

struct Cursor : sqlite3_vtab_cursor {
  const Lookup* lookup = nullptr;
  size_t next = 0, end = 0;
  std::vector<Cell> cells;
  bool is_filled = false;

  VirtualTable& owner() const { return *static_cast<VirtualTable*>(pVtab); }
  size_t row() const { return lookup == nullptr ? next : (*lookup)[next].second; }
};

Cursor& cursor_of(sqlite3_vtab_cursor* base) { return *static_cast<Cursor*>(base); }

std::string declaration_of(const Table& table) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const ColumnSpec& column : table.columns) {
    std::string name = column.name;
    while (!taken.insert(absl::AsciiStrToLower(name)).second) name += '_';
    // With this affinity, 3 and '3' are equal.
    names.push_back('"' + absl::StrReplaceAll(name, {{"\"", "\"\""}}) + "\" NUMERIC");
  }
  if (names.empty()) names.emplace_back("empty");
  return fmt::format("CREATE TABLE t({})", fmt::join(names, ","));
}

int connect(sqlite3* database, void* make, int /*count*/, const char* const* /*arguments*/,
            sqlite3_vtab** result, char** error) {
  try {
    auto table = std::make_unique<VirtualTable>();
    table->table = (*static_cast<Make*>(make))();
    const int status = sqlite3_declare_vtab(database, declaration_of(table->table).c_str());
    if (status == SQLITE_OK) *result = table.release();
    return status;
  } catch (const std::exception& cause) {
    *error = sqlite3_mprintf("%s", cause.what());
    return SQLITE_ERROR;
  }
}

// A plan's number is its column + 1, or 0 for a scan.
int plan(sqlite3_vtab* base, sqlite3_index_info* info) {
  const size_t rows = static_cast<VirtualTable*>(base)->table.rows;
  info->estimatedRows = static_cast<int64_t>(rows);
  info->estimatedCost = static_cast<double>(rows) + 100;
  for (int index = 0; index < info->nConstraint; ++index) {
    const auto& constraint = info->aConstraint[index];
    sqlite3_value* constant = nullptr;
    // One scan is quicker than sorting for one value.
    if (constraint.usable == 0 || constraint.op != SQLITE_INDEX_CONSTRAINT_EQ ||
        constraint.iColumn < 0 || sqlite3_vtab_rhs_value(info, index, &constant) == SQLITE_OK ||
        std::string_view(sqlite3_vtab_collation(info, index)) != "BINARY") {
      continue;
    }
    info->aConstraintUsage[index].argvIndex = 1;
    info->idxNum = constraint.iColumn + 1;
    info->estimatedRows = 10;
    info->estimatedCost = 10;
    break;
  }
  return SQLITE_OK;
}

int start(sqlite3_vtab_cursor* base, int plan_number, const char* /*text*/, int /*count*/,
          sqlite3_value** values) try {
  Cursor& cursor = cursor_of(base);
  cursor.cells.resize(std::max<size_t>(1, cursor.owner().table.columns.size()));
  cursor.is_filled = false;
  cursor.lookup = plan_number == 0 ? nullptr : &cursor.owner().lookup(plan_number - 1);
  cursor.next = 0;
  cursor.end = cursor.owner().table.rows;
  if (cursor.lookup == nullptr) return SQLITE_OK;
  const Cell wanted = cell_of(values[0]);
  const auto bound = [&](Row row) {
    return static_cast<size_t>(
        std::ranges::lower_bound(*cursor.lookup, std::pair(hash_of(wanted), row)) -
        cursor.lookup->begin());
  };
  cursor.next = bound(0);
  cursor.end = wanted.kind() == Cell::Kind::kMissing ? cursor.next : bound(kNoRow);
  return SQLITE_OK;
} catch (const std::bad_alloc&) {
  return SQLITE_NOMEM;
}

int give_cell(sqlite3_vtab_cursor* base, sqlite3_context* context, int column) {
  // A text may last only until the thread fills another row.
  thread_local const Cursor* last_filled = nullptr;
  Cursor& cursor = cursor_of(base);
  if (!cursor.is_filled ||
      (last_filled != &cursor && cursor.cells[column].kind() == Cell::Kind::kText)) {
    fill_row(cursor.owner().table, cursor.row(), cursor.cells.data());
    cursor.is_filled = true;
    last_filled = &cursor;
  }
  const Cell& cell = cursor.cells[column];
  if (cell.kind() == Cell::Kind::kText) {
    const std::string_view text = cell.text().view();
    // NOLINTNEXTLINE(performance-no-int-to-ptr, cppcoreguidelines-pro-type-cstyle-cast): its macro.
    if (text != "N/A")
      sqlite3_result_text64(context, text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  } else if (cell.kind() == Cell::Kind::kInteger) {
    sqlite3_result_int64(context, cell.integer());
  } else if (cell.kind() != Cell::Kind::kMissing) {
    sqlite3_result_double(context, cell.number());
  }
  return SQLITE_OK;
}

// Without xCreate, a module is a table of its own name.
constexpr sqlite3_module kModule = {
    .xConnect = connect,
    .xBestIndex = plan,
    .xDisconnect =
        [](sqlite3_vtab* table) { return delete static_cast<VirtualTable*>(table), SQLITE_OK; },
    .xOpen =
        [](sqlite3_vtab* /*table*/, sqlite3_vtab_cursor** cursor) {
          *cursor = new (std::nothrow) Cursor();
          return *cursor == nullptr ? SQLITE_NOMEM : SQLITE_OK;
        },
    .xClose = [](sqlite3_vtab_cursor* cursor) { return delete &cursor_of(cursor), SQLITE_OK; },
    .xFilter = start,
    .xNext =
        [](sqlite3_vtab_cursor* cursor) {
          ++cursor_of(cursor).next;
          cursor_of(cursor).is_filled = false;
          return SQLITE_OK;
        },
    .xEof =
        [](sqlite3_vtab_cursor* cursor) {
          return cursor_of(cursor).next >= cursor_of(cursor).end ? 1 : 0;
        },
    .xColumn = give_cell,
    .xRowid =
        [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
          *id = static_cast<int64_t>(cursor_of(cursor).row()) + 1;
          return SQLITE_OK;
        },
};

}  // namespace

void add_virtual_table(sqlite3* database, const std::string& name, std::function<Table()> make) {
  sqlite3_create_module_v2(database, name.c_str(), &kModule, new Make(std::move(make)),
                           [](void* kept) { delete static_cast<Make*>(kept); });
}

}  // namespace npuprof::inline app
