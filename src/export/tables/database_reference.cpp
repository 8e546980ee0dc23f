#include "export/tables/database.h"
#include "layout/memory_records.h"
#include "layout/names.h"

namespace npuprof::inline exporting {
namespace {

using Rows = std::vector<std::vector<Cell>>;

Table enumeration(const std::string& name, const NumberNames& names) {
  Rows rows;
  for (const auto& [number, text] : names.entries()) rows.push_back({number, Text(text)});
  return table_of_rows("ENUM_" + name, {key_column("id"), {"name", "TEXT"}}, std::move(rows));
}

void add_enumerations(std::vector<Table>& tables) {
  constexpr std::array<std::pair<const char*, const char*>, 2> kLists = {{
      {"OVERLAP_ANALYSIS_TYPE",
       "COMPUTE, COMMUNICATION, COMM_NOT_OVERLAP_COMP, FREE, 65535=RESERVE"},
      {"MSTX_EVENT_TYPE", "marker, push/pop, start/end, marker_ex"},
  }};
  for (const auto& [name, list] : kLists) tables.push_back(enumeration(name, NumberNames(list)));
  tables.push_back(enumeration("HCCL_RDMA_TYPE", rdma_role_names()));
  tables.push_back(enumeration("HCCL_TRANSPORT_TYPE", transport_names()));
  tables.push_back(enumeration("HCCL_LINK_TYPE", link_names()));
  tables.push_back(enumeration("HCCL_DATA_TYPE", collective_data_type_names()));
  tables.push_back(enumeration("MODULE", module_names()));
  tables.push_back(enumeration("API_TYPE", level_names()));
  tables.push_back(enumeration("MEMCPY_OPERATION", copy_direction_names()));
}

void add_devices(const Profile& profile, std::vector<Table>& tables) {
  constexpr int kUnknown = -1;
  Rows chips;
  Rows ranks;
  for (const Device& device : profile.devices) {
    chips.push_back({device.id, Text(profile.chip)});
    ranks.push_back({kUnknown, device.id});
  }
  if (profile.devices.empty()) {
    chips.push_back({kUnknown, Text("UNKNOWN")});
    ranks.push_back({kUnknown, kUnknown});
  }
  tables.push_back(table_of_rows("NPU_INFO", {{"id"}, {"name", "TEXT"}}, std::move(chips)));
  tables.push_back(table_of_rows("RANK_DEVICE_MAP", {{"rankId"}, {"deviceId"}}, std::move(ranks)));
}

}  // namespace

std::vector<Table> reference_tables(const Profile& profile) {
  std::vector<Table> tables;
  tables.push_back({"STRING_IDS",
                    {key_column("id"), {"value", "TEXT"}},
                    profile.strings.size(),
                    [&profile](size_t row, RowBuilder out) {
                      out.add(row, profile.strings[static_cast<StringId>(row)]);
                    }});
  // The version of the vendor's schema that these tables follow.
  tables.push_back(table_of_rows("META_DATA", {{"name", "TEXT"}, {"value", "TEXT"}},
                                 {{Text("SCHEMA_VERSION"), Text("1.2.0")},
                                  {Text("SCHEMA_VERSION_MAJOR"), Text("1")},
                                  {Text("SCHEMA_VERSION_MINOR"), Text("2")},
                                  {Text("SCHEMA_VERSION_MICRO"), Text("0")}}));
  tables.push_back(table_of_rows("HOST_INFO", {{"hostUid", "TEXT"}, {"hostName", "TEXT"}},
                                 {{Text(profile.host_uid), Text(profile.host_name)}}));
  tables.push_back(table_of_rows(
      "SESSION_TIME_INFO", {{"startTimeNs"}, {"endTimeNs"}},
      {{profile.session.start_ns, profile.session.end_ns.value_or(profile.last_event_ns)}}));
  add_devices(profile, tables);
  add_enumerations(tables);
  return tables;
}

}  // namespace npuprof::inline exporting
