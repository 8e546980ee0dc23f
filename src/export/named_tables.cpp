#include "export/named_tables.h"

#include <algorithm>
#include <utility>

#include "export/catalogue.h"
#include "export/framework/outputs.h"
#include "export/tables/database.h"
#include "export/tables/range_time.h"
#include "export/timeline/event_table.h"

namespace npuprof::inline exporting {
namespace {

Table whole_timeline_table(const Profile& profile) {
  Layers all;
  for (const CatalogueEntry& entry : catalogue()) {
    if (entry.layers == nullptr || entry.is_on_request) continue;
    for (Layer& layer : entry.layers(profile, kOwnTimeline)) all.push_back(std::move(layer));
  }
  return event_table(std::string(kWholeTimelineKey), all);
}

}  // namespace

std::vector<NamedTable> list_tables(const Recording& recording) {
  std::vector<NamedTable> tables;
  const auto add = [&](std::string name, std::function<Table()> make) {
    const auto is_same = [&](const NamedTable& other) { return other.name == name; };
    if (std::any_of(tables.begin(), tables.end(), is_same)) return;
    tables.push_back({std::move(name), std::move(make)});
  };
  for (const std::string& name : framework_summary_names(recording)) {
    add(name, [&recording, name] { return framework_summary(recording, name); });
  }
  const Profile* profile = recording.profile();
  if (profile == nullptr) return tables;
  const auto of_profile = [profile](Table (*make)(const Profile&)) {
    return [profile, make] { return make(*profile); };
  };
  for (const CatalogueEntry& entry : catalogue()) {
    if (entry.summary != nullptr) add(std::string(entry.key), of_profile(entry.summary));
  }
  const bool missed_runtime =
      recording.of_torch() != nullptr && recording.of_torch()->settings.missed_runtime;
  add("range_time", [=] { return range_time_table(*profile, !missed_runtime); });
  const Profile empty;
  for (const CatalogueEntry& entry : catalogue()) {
    if (entry.database_table == nullptr) continue;
    add(entry.database_table(empty).name, of_profile(entry.database_table));
  }
  for (const Table& table : reference_tables(*profile)) add(table.name, [table] { return table; });
  return tables;
}

std::vector<NamedTable> list_tables_and_keys(const Recording& recording) {
  std::vector<NamedTable> tables = list_tables(recording);
  const Profile* profile = recording.profile();
  if (profile == nullptr) return tables;
  const auto add = [&](std::string_view key, Table (*make)(const Profile&)) {
    tables.push_back({std::string(key), [profile, make] { return make(*profile); }});
  };
  for (const CatalogueEntry& entry : catalogue()) {
    if (entry.summary == nullptr && entry.database_table != nullptr) {
      add(entry.key, entry.database_table);
    }
  }
  add(kWholeTimelineKey, whole_timeline_table);
  return tables;
}

}  // namespace npuprof::inline exporting
