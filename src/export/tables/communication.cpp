#include <algorithm>
#include <map>
#include <memory>

#include "export/tables/columns.h"
#include "export/tables/database.h"
#include "export/tables/duration_statistics.h"
#include "export/tables/summaries.h"

namespace npuprof::inline exporting {

Table communication_statistic_table(const Profile& profile) {
  const Communication& all = profile.communication;
  struct Group {
    uint16_t device;
    StringId type;
    DurationStatistics durations;
  };
  std::map<std::pair<uint16_t, StringId>, DurationStatistics> by_type;
  std::vector<double> device_totals_ns(profile.devices.size());
  bool has_types = false;
  for (const Collective& collective : all.collectives) {
    if (!profile.is_shown(collective) || collective.is_fused) continue;
    const StringId type = all.launches[collective.launch].type;
    const int64_t duration_ns = collective.end_ns - collective.start_ns;
    by_type[{collective.device, type}].add(duration_ns, 0);
    device_totals_ns[collective.device] += static_cast<double>(duration_ns);
    has_types |= type != StringId::kNotAvailable;
  }
  std::vector<Group> groups;
  for (const auto& [key, durations] : by_type) {
    if (has_types && device_totals_ns[key.first] > 0)
      groups.push_back({key.first, key.second, durations});
  }
  std::stable_sort(groups.begin(), groups.end(), [](const Group& a, const Group& b) {
    return a.device != b.device ? a.device < b.device
                                : a.durations.total_ns() > b.durations.total_ns();
  });
  std::vector<std::vector<Cell>> rows;
  rows.reserve(groups.size());
  for (const auto& [device, type, durations] : groups) {
    rows.push_back({profile.devices[device].id, profile.strings[type], durations.count(),
                    durations.total_us(), durations.least_us(), durations.mean_us(),
                    durations.most_us(),
                    Real{durations.total_ns() / device_totals_ns[device] * 100}});
  }
  return table_of_rows("communication_statistic",
                       summary_columns({"OP Type", "Count", "Total Time(us)", "Min Time(us)",
                                        "Avg Time(us)", "Max Time(us)", "Ratio(%)"}),
                       std::move(rows));
}

Table collective_table(const Profile& profile) {
  const Communication& all = profile.communication;
  const auto rows = std::make_shared<Column<Row>>(select_rows(
      0, all.collectives.size(), [&](Row row) { return profile.is_shown(all.collectives[row]); }));
  struct CollectiveRow {
    Row id;
    const Collective& run;
    const CollectiveLaunch& launch;
  };
  const auto row_at = [&all, rows](size_t index) {
    const Collective& run = all.collectives[(*rows)[index]];
    return CollectiveRow{(*rows)[index], run, all.launches[run.launch]};
  };
  return make_table(
      "COMMUNICATION_OP", rows->size(), row_at,
      column("opName", [](const CollectiveRow& row) { return row.run.name; }),
      column("startNs", [](const CollectiveRow& row) { return row.run.start_ns; }),
      column("endNs", [](const CollectiveRow& row) { return row.run.end_ns; }),
      column("connectionId",
             [](const CollectiveRow& row) { return connection_id(row.launch.call); }),
      column("groupName", [](const CollectiveRow& row) { return row.run.group; }),
      column(key_column("opId"), [](const CollectiveRow& row) { return row.id; }),
      column("relay", [](const CollectiveRow& row) { return row.launch.relays; }),
      column("retry", [](const CollectiveRow& row) { return row.launch.retries; }),
      column("dataType", [](const CollectiveRow& row) { return row.launch.data_type; }),
      column("algType", [](const CollectiveRow& row) { return row.launch.algorithm; }),
      column(ColumnSpec{"count", "NUMERIC"},
             [](const CollectiveRow& row) { return row.launch.count; }),
      column("opType", [](const CollectiveRow& row) { return row.launch.type; }),
      column("deviceId",
             [&](const CollectiveRow& row) { return profile.devices[row.run.device].id; }),
      column("rankSize", [](const CollectiveRow& row) { return row.launch.ranks; }));
}

Table transfer_table(const Profile& profile) {
  const Communication& all = profile.communication;
  Table table{"COMMUNICATION_TASK_INFO", {}, all.transfers.size()};
  for (const char* name : {"name", "globalTaskId", "taskType", "planeId", "groupName", "notifyId",
                           "rdmaType", "srcRank", "dstRank", "transportType", "size", "dataType",
                           "linkType", "opId", "isMaster"}) {
    table.columns.push_back({name});
  }
  table.columns.push_back({"bandwidth", "NUMERIC"});
  table.indexes = {{"CommunicationTaskIndex", {1}}};
  table.fill = [&profile, &all](size_t row, RowBuilder out) {
    const Transfer& transfer = all.transfers[row];
    const TransferKind& kind = all.kinds[transfer.kind];
    const Collective& run = all.collectives[transfer.collective];
    out.add(run.name, profile.tasks.global_id[transfer.task], kind.name,
            static_cast<uint32_t>(kind.plane), run.group, kind.notify_number, kind.rdma_role,
            kind.source_rank, kind.destination_rank, kind.transport, kind.bytes, kind.data_type,
            kind.link, transfer.collective, transfer.is_on_main_stream,
            Real{transfer.gigabytes_per_s * 1e9});
  };
  return table;
}

}  // namespace npuprof::inline exporting
