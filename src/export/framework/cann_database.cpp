#include "export/framework/cann_database.h"

#include <tbb/parallel_for.h>

#include <algorithm>

#include "export/catalogue.h"
#include "export/tables/database.h"

namespace npuprof::inline exporting {

std::vector<Table> cann_database(const Profile& profile, const FrameworkExport& request) {
  std::vector<Table (*)(const Profile&)> makers;
  for (const CatalogueEntry& entry : catalogue()) {
    if (entry.database_table != nullptr && request.wants(entry.key)) {
      makers.push_back(entry.database_table);
    }
  }
  if (makers.empty()) return {};
  std::vector<Table> tables = reference_tables(profile);
  std::vector<Table> made(makers.size());
  tbb::parallel_for(size_t{0}, made.size(),
                    [&](size_t index) { made[index] = makers[index](profile); });
  for (Table& table : made) extend_database(tables, std::move(table));
  return tables;
}

void extend_database(std::vector<Table>& tables, Table more) {
  if (more.rows == 0) return;
  const auto same = std::find_if(tables.begin(), tables.end(),
                                 [&](const Table& table) { return table.name == more.name; });
  if (same == tables.end()) {
    tables.push_back(std::move(more));
  } else {
    append_rows(*same, more.rows, std::move(more.fill));
  }
}

Table framework_strings(const StringPool& strings) {
  return {"STRING_IDS",
          {key_column("id"), {"value", "TEXT"}},
          strings.size(),
          [&strings](size_t row, RowBuilder out) {
            const auto id = static_cast<StringId>(row);
            out.add(framework_string(id), strings[id]);
          }};
}

void set_rank(std::vector<Table>& tables, const Profile* profile, int64_t rank) {
  constexpr const char* kName = "RANK_DEVICE_MAP";
  std::vector<std::vector<Cell>> rows;
  if (profile != nullptr) {
    for (const Device& device : profile->devices) rows.push_back({rank, device.id});
  }
  if (rows.empty()) rows.push_back({rank, -1});
  std::erase_if(tables, [&](const Table& table) { return table.name == kName; });
  tables.push_back(table_of_rows(kName, {{"rankId"}, {"deviceId"}}, std::move(rows)));
}

Table metadata_table(const FrameworkMetadata& metadata) {
  return {"META_DATA",
          {{"name", "TEXT"}, {"value", "TEXT"}},
          metadata.size(),
          [&metadata](size_t row, RowBuilder out) {
            out.add(Text(metadata[row].first), Text(metadata[row].second));
          }};
}

}  // namespace npuprof::inline exporting
