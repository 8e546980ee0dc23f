#include <fmt/format.h>

#include "app/cli/commands.h"
#include "base/split.h"
#include "export/catalogue.h"
#include "export/framework/request.h"
#include "write/json_text.h"

namespace npuprof::inline app {
namespace {

std::vector<std::string_view> formats_of(const CatalogueEntry& entry) {
  std::vector<std::string_view> formats;
  if (entry.summary != nullptr) formats.emplace_back("csv");
  if (entry.layers != nullptr || entry.document.write != nullptr) formats.emplace_back("json");
  if (entry.layers != nullptr || entry.summary != nullptr) formats.emplace_back("perfetto");
  if (entry.database_table != nullptr) formats.emplace_back("db");
  return formats;
}

// With the columns that every capture has.
std::string table_json(Table (*make_table)(const Profile&)) {
  if (make_table == nullptr) return "null";
  const Profile empty;
  const Table table = make_table(empty);
  const auto name_of = [](const ColumnSpec& column) { return json_string(column.name); };
  return json_object(
      {{"name", json_string(table.name)}, {"columns", json_list(table.columns, name_of)}});
}

std::string entry_json(const CatalogueEntry& entry) {
  return json_object({{"key", json_string(entry.key)},
                      {"description", json_string(entry.description)},
                      {"formats", json_list(formats_of(entry), json_string)},
                      {"summary", table_json(entry.summary)},
                      {"database_table", table_json(entry.database_table)}});
}

std::string other_key_json(const FrameworkKey& other) {
  return json_object({{"key", json_string(other.key)},
                      {"description", json_string(other.description)},
                      {"formats", json_list(split(other.formats, ','), json_string)},
                      {"summary", "null"},
                      {"database_table", "null"}});
}

}  // namespace

ExitStatus run_tables(bool as_json) {
  std::vector<FrameworkKey> others = {{kWholeTimelineKey, "json,perfetto", "All timeline layers"}};
  others.insert(others.end(), std::begin(kFrameworkKeys), std::end(kFrameworkKeys));
  if (as_json) {
    std::vector<std::string> items;
    for (const CatalogueEntry& entry : catalogue()) items.push_back(entry_json(entry));
    for (const FrameworkKey& other : others) items.push_back(other_key_json(other));
    fmt::print("{}\n", json_list(items));
    return ExitStatus::kDone;
  }
  const auto print_row = [](std::string_view key, std::string_view formats,
                            std::string_view holds) {
    fmt::print("{:<33} {:<21} {}\n", key, formats, holds);
  };
  print_row("Key", "Formats", "Holds");
  for (const CatalogueEntry& entry : catalogue()) {
    print_row(entry.key, fmt::to_string(fmt::join(formats_of(entry), ",")), entry.description);
  }
  for (const FrameworkKey& other : others) print_row(other.key, other.formats, other.description);
  return ExitStatus::kDone;
}

}  // namespace npuprof::inline app
