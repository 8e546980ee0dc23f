#include "write/database.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "tests/support/library_database.h"
#include "tests/support/temporary_folder.h"
#include "tests/unit/pick.h"

namespace npuprof {
namespace {

using Rows = std::vector<std::vector<Cell>>;

constexpr size_t kPage = 4096;

Text text_of_length(size_t bytes) {
  static const std::string letters = [] {
    Dice dice(1);
    std::string text(64 * kPage, ' ');
    for (char& letter : text) letter = static_cast<char>('a' + dice.below(26));
    return text;
  }();
  return {&letters[bytes % 100], static_cast<uint32_t>(bytes), true};
}

Cell random_cell(const std::string& type, Dice& dice) {
  if (dice.one_in(10)) return {};
  if (type == "INTEGER") return dice.integer();
  if (type == "TEXT") return text_of_length(dice.below(dice.one_in(30) ? 4 * kPage : 80));
  return Real{std::ldexp(static_cast<double>(dice.integer() >> 14), dice.one_in(2) ? -9 : 0)};
}

// Two integer columns for indexes, perhaps a key, and then columns of any type.
Table random_table(const std::string& name, size_t count, Dice& dice) {
  const bool has_key = dice.one_in(2);
  std::vector<ColumnSpec> columns = {{"a"}, {"b"}, {"id", "INTEGER", has_key}};
  for (uint64_t left = dice.below(6); left > 0; --left) {
    columns.push_back({fmt::format("c{}", left),
                       std::array{"INTEGER", "TEXT", "NUMERIC", "REAL"}[dice.below(4)]});
  }
  Rows rows(count);
  int64_t key = dice.integer() / 2;
  for (std::vector<Cell>& row : rows) {
    key += 1 + static_cast<int64_t>(dice.below(uint64_t{1} << dice.below(40)));
    row = {dice.below(5), dice.integer(), key};
    while (row.size() < columns.size()) {
      row.push_back(random_cell(columns[row.size()].sql_type, dice));
    }
  }
  Table table = table_of_rows(name, columns, std::move(rows));
  if (dice.one_in(2)) table.indexes.push_back({name + "_by_a", {0}});
  if (dice.one_in(2)) table.indexes.push_back({name + "_by_b_a", {1, 0}});
  return table;
}

// Each column holds a null, one value, or values of about one size for a run of rows.
Table table_of_runs(size_t width, Dice& dice) {
  std::vector<ColumnSpec> columns;
  Rows rows(600, std::vector<Cell>(width));
  for (size_t column = 0; column < width; ++column) {
    columns.push_back({fmt::format("c{}", column)});
    for (size_t row = 0; row < rows.size();) {
      const size_t end = std::min(rows.size(), row + 1 + dice.below(100 * width));
      const bool is_null = dice.one_in(8);
      const int64_t usual = dice.integer();
      const uint64_t varying = dice.one_in(3) ? 0 : UINT64_MAX >> dice.below(64);
      for (; row < end; ++row) {
        if (!is_null) rows[row][column] = usual ^ static_cast<int64_t>(dice.bits() & varying);
      }
    }
  }
  return table_of_rows(fmt::format("runs{}", width), columns, std::move(rows));
}

class Database : public testing::Test {
 protected:
  LibraryDatabase write(const std::vector<Table>& tables) const {
    OutputFile file(folder_.path() / "ours.db");
    Progress progress;
    write_database(tables, file, progress);
    file.finish();
    file.publish();
    return LibraryDatabase(file.path());
  }

  // The library writes the same tables, and must then find no difference.
  void expect_as_library(const std::vector<Table>& tables) const {
    LibraryDatabase ours = write(tables);
    LibraryDatabase theirs(":memory:");
    for (const Table& table : tables) theirs.add(table);
    ASSERT_EQ(ours.run("PRAGMA integrity_check"), std::vector<std::string>{"ok"});
    const auto expect_same = [&](const std::string& sql) {
      EXPECT_TRUE(ours.run(sql) == theirs.run(sql)) << sql;
    };
    expect_same("SELECT type, name, tbl_name FROM sqlite_schema");
    for (const Table& table : tables) {
      // quote() shows the type, and every bit of a real.
      std::string values = "rowid";
      for (const ColumnSpec& column : table.columns) values += ", quote(" + column.name + ")";
      expect_same(fmt::format("SELECT {} FROM {} ORDER BY rowid", values, table.name));
      expect_same(fmt::format("PRAGMA table_info({})", table.name));
      for (const IndexSpec& index : table.indexes) {
        expect_same(fmt::format("PRAGMA index_info({})", index.name));
      }
    }
  }

  static void expect_changeable(LibraryDatabase database) {
    for (const char* sql :
         {"INSERT INTO t0 (a, b) SELECT b, a FROM t0", "DELETE FROM t0 WHERE rowid % 3 = 0",
          "CREATE TABLE added AS SELECT * FROM t0", "CREATE INDEX added_index ON t0 (b)",
          "DROP TABLE t0", "VACUUM"}) {
      database.run(sql);
      ASSERT_TRUE(database.is_sound()) << "after " << sql;
    }
  }

  static std::vector<Table> random_tables(size_t count, size_t most_rows, Dice& dice) {
    std::vector<Table> tables;
    while (tables.size() < count) {
      const size_t rows = dice.below(most_rows + 1) >> dice.below(6);
      tables.push_back(random_table(fmt::format("t{}", tables.size()), rows, dice));
    }
    return tables;
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(Database, RandomTablesMatchTheLibrary) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    expect_as_library(random_tables(3, 2000, dice));
  }
}

TEST_F(Database, IntegerRowsThatShareALayoutMatchTheLibrary) {
  Dice dice(1);
  // Around 22 columns, such rows outgrow a short record.
  for (size_t width = 1; width < 32; ++width) expect_as_library({table_of_runs(width, dice)});
}

TEST_F(Database, HoldsNoTablesEmptyTablesAndManyTables) {
  Dice dice(1);
  expect_as_library({});
  expect_as_library(random_tables(8, 0, dice));
  expect_as_library(random_tables(300, 3, dice));
}

TEST_F(Database, HoldsIntegersAndKeysAtTheEdgesOfEachWidth) {
  Rows rows;
  for (int bits = 0; bits < 63; ++bits) {
    for (const int64_t value : {(INT64_MIN >> bits), (INT64_MIN >> bits) + 1}) {
      rows.push_back({value, value});
    }
  }
  for (size_t row = rows.size(); row-- > 0;) {
    rows.push_back({~rows[row][0].integer(), ~rows[row][0].integer()});
  }
  Table table = table_of_rows("edges", {{"id", "INTEGER", true}, {"value"}}, rows);
  table.indexes = {{"by_value", {1}}};
  expect_as_library({table});
}

TEST_F(Database, HoldsTextsOfEveryLengthAroundAnOverflow) {
  Rows rows;
  for (const size_t edge : {kPage, kPage + 489, 2 * kPage, 2 * kPage + 489, 60 * kPage}) {
    for (size_t bytes = edge - 60; bytes < edge + 10; ++bytes) {
      rows.push_back({text_of_length(bytes)});
    }
  }
  expect_as_library({table_of_rows("texts", {{"value", "TEXT"}}, rows)});
}

TEST_F(Database, HoldsRowsWhoseHeaderNeedsALongerLength) {
  std::vector<Table> tables;
  for (size_t width = 124; width < 131; ++width) {
    std::vector<ColumnSpec> columns = {{"name", "TEXT"}};
    while (columns.size() < width) columns.push_back({fmt::format("c{}", columns.size())});
    Rows rows(3, std::vector<Cell>(width, 300));
    rows[0][0] = Cell();
    rows[1][0] = text_of_length(1);
    rows[2][0] = text_of_length(100);
    tables.push_back(table_of_rows(fmt::format("wide{}", width), columns, rows));
  }
  expect_as_library(tables);
}

TEST_F(Database, IndexesEndWellAtEveryPlaceInALeaf) {
  std::vector<Table> tables;
  for (size_t count = 160; count < 380; ++count) {
    tables.push_back({fmt::format("t{}", count),
                      {{"a"}, {"b"}},
                      count,
                      [](size_t row, RowBuilder out) { out.add(INT64_MAX - row, INT64_MIN); },
                      {{fmt::format("i{}", count), {0, 1}}}});
  }
  EXPECT_TRUE(write(tables).is_sound());
}

Table long_table(size_t rows, size_t text_bytes) {
  return {"t0",
          {{"a"}, {"b"}, {"text", "TEXT"}},
          rows,
          [text_bytes](size_t row, RowBuilder out) {
            out.add(row * 0x9E3779B97F4A7C15, INT64_MAX - row, text_of_length(text_bytes));
          },
          {{"by_a_b", {0, 1}}}};
}

TEST_F(Database, BuildsTreesOfThreeLevelsFromSeveralChunks) {
  expect_as_library({long_table(50'000, 40)});
}

TEST_F(Database, TheLibraryCanChangeIt) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    expect_changeable(write(random_tables(seed % 2 == 0 ? 1 : 60, seed * 40, dice)));
  }
}

// Writes 1.1 GiB. Run it with --gtest_also_run_disabled_tests.
TEST_F(Database, DISABLED_StepsOverTheLockPage) {
  constexpr size_t kRows = 115'000;
  constexpr size_t kTextBytes = 10'000;
  LibraryDatabase database = write({long_table(kRows, kTextBytes)});
  EXPECT_GT(std::stoull(database.run("PRAGMA page_count").front()), (size_t{1} << 30) / kPage);
  EXPECT_TRUE(database.is_sound());
  EXPECT_EQ(database.run(fmt::format("SELECT count(*) FROM t0 WHERE text = '{}'",
                                     text_of_length(kTextBytes).view())),
            std::vector{std::to_string(kRows)});
}

}  // namespace
}  // namespace npuprof
