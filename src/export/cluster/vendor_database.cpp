#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "export/cluster/files.h"
#include "export/cluster/rank_rows.h"
#include "export/framework/cann_tables.h"
#include "export/transit_text.h"
#include "read/import/database.h"
#include "write/database.h"

namespace npuprof::inline exporting {
namespace {

Text word(std::string_view text) {
  return {text.data(), static_cast<uint32_t>(text.size()), false};
}

std::string tuple_of(const std::vector<uint32_t>& ranks) {
  return fmt::format("({})", fmt::join(ranks, ","));
}

// A rank's records and then their totals. `add_rest` fills the columns after the group.
template <class Record, class AddRest>
RankRows rows_with_totals(uint32_t rank, StringList strings, std::vector<Record> records,
                          std::vector<Record> totals, AddRest add_rest) {
  const size_t count = records.size() + totals.size();
  return {count, [rank, add_rest, text = std::move(strings), own = std::move(records),
                  sums = std::move(totals)](size_t row, RowBuilder out) {
            const bool is_total = row >= own.size();
            const Record& record = is_total ? sums[row - own.size()] : own[row];
            out.add(text[record.key.step], rank,
                    is_total ? word(kTotalName) : text[record.key.name], text[record.key.group]);
            add_rest(text, record, is_total, out);
          }};
}

RankRows time_rows(const VendorGroups& groups, size_t index) {
  const uint32_t rank = groups.gathered().ranks[index].rank;
  StoredAnalysis analysis = groups.analysis_of(rank, {.collectives = true});
  std::map<std::pair<StringId, StringId>, CollectiveRecord> by_group;
  for (const CollectiveRecord& record : analysis.collectives) {
    CollectiveRecord& total = by_group[{record.key.step, record.key.group}];
    total.key = record.key;
    std::ranges::transform(total.ms, record.ms, total.ms.begin(), std::plus());
  }
  std::vector<CollectiveRecord> totals;
  totals.reserve(by_group.size());
  for (const auto& entry : by_group) totals.push_back(entry.second);
  const auto add_rest = [](const StringList& /*text*/, const CollectiveRecord& record,
                           bool is_total, RowBuilder out) {
    const auto& ms = record.ms;
    const auto ratio = [&](CollectiveRecord::Part part) {
      return Real{is_total ? rounded_ratio(ms[part], ms[part] + ms[CollectiveRecord::kTransit])
                           : 0};
    };
    out.add(Real{record.start_us}, Real{ms[0]}, Real{ms[1]}, Real{ms[2]}, Real{ms[3]}, Real{ms[4]},
            ratio(CollectiveRecord::kSynchronization), ratio(CollectiveRecord::kWait));
  };
  return rows_with_totals(rank, std::move(analysis.strings), std::move(analysis.collectives),
                          std::move(totals), add_rest);
}

RankRows bandwidth_rows(const VendorGroups& groups, size_t index) {
  const uint32_t rank = groups.gathered().ranks[index].rank;
  StoredAnalysis analysis = groups.analysis_of(rank, {.media = true});
  std::map<std::tuple<StringId, StringId, StringId>, MediumTotal> by_medium;
  for (const MediumRecord& record : analysis.media) {
    by_medium[{record.key.step, record.key.group, record.medium}].add(record);
  }
  std::vector<MediumRecord> totals;
  for (const auto& [key, total] : by_medium) {
    const auto [step, group, medium] = key;
    for (const auto& [size_mb, transits] : total.by_size) {
      totals.push_back({{step, {}, group, 0},
                        medium,
                        static_cast<uint32_t>(std::min<uint64_t>(transits.first, UINT32_MAX)),
                        total.mb,
                        total.ms,
                        rounded_ratio(total.mb, total.ms),
                        0,
                        size_mb,
                        transits.second});
    }
  }
  const auto add_rest = [](const StringList& text, const MediumRecord& record, bool /*is_total*/,
                           RowBuilder out) {
    out.add(text[record.medium], Real{record.total_mb}, Real{record.total_ms},
            Real{record.gigabytes_per_s}, Real{record.large_share}, Real{record.size_mb},
            record.count, Real{record.size_ms});
  };
  return rows_with_totals(rank, std::move(analysis.strings), std::move(analysis.media),
                          std::move(totals), add_rest);
}

Table time_table(const VendorGroups& groups, Spill& /*spill*/) {
  return join_ranks({"ClusterCommunicationTime",
                     typed_columns({{{"step"}, "TEXT"},
                                    {{"rank_id"}, "INTEGER"},
                                    {{"hccl_op_name", "group_name"}, "TEXT"},
                                    {{"start_timestamp", "elapsed_time", "transit_time",
                                      "wait_time", "synchronization_time", "idle_time",
                                      "synchronization_time_ratio", "wait_time_ratio"},
                                     "REAL"}})},
                    groups.gathered().ranks.size(), std::bind_front(time_rows, std::cref(groups)));
}

Table bandwidth_table(const VendorGroups& groups, Spill& /*spill*/) {
  return join_ranks(
      {"ClusterCommunicationBandwidth",
       typed_columns(
           {{{"step"}, "TEXT"},
            {{"rank_id"}, "INTEGER"},
            {{"hccl_op_name", "group_name", "band_type"}, "TEXT"},
            {{"transit_size", "transit_time", "bandwidth", "large_packet_ratio", "package_size"},
             "REAL"},
            {{"count"}, "INTEGER"},
            {{"total_duration"}, "REAL"}})},
      groups.gathered().ranks.size(), std::bind_front(bandwidth_rows, std::cref(groups)));
}

Table matrix_table(const VendorGroups& groups, Spill& spill) {
  SpilledRows rows(spill,
                   {"ClusterCommunicationMatrix",
                    typed_columns({{{"step", "hccl_op_name", "group_name"}, "TEXT"},
                                   {{"src_rank", "dst_rank"}, "REAL"},
                                   {{"transport_type", "op_name"}, "TEXT"},
                                   {{"transit_size", "transit_time", "bandwidth"}, "REAL"}})});
  std::map<std::string, std::set<uint32_t>> ranks_by_hash;
  for (const VendorGroup& group : groups.groups())
    ranks_by_hash[group.key.hash].insert(group.seen.begin(), group.seen.end());
  for (const auto& [hash, ranks] : ranks_by_hash) {
    for (const MergedLink& link : groups.merge_links({{false, hash}, {true, hash}}, ranks)) {
      const Cell without_time = link.name == kTotalName ? Cell() : Cell(Real{0});
      rows.add({word(link.step), word(link.name), word(link.group), Real{1.0 * link.source},
                Real{1.0 * link.destination},
                link.medium.empty() ? Cell() : Cell(word(link.medium)), word(link.collective),
                Real{link.mb}, Real{link.ms},
                link.ms == 0 ? without_time : Real{link.mb / link.ms}});
    }
  }
  return std::move(rows).finish();
}

Table group_table(const VendorGroups& groups, Spill& spill) {
  SpilledRows rows(
      spill, {"CommunicationGroupMapping",
              columns_named({"type", "rank_set", "group_name", "group_id", "pg_name"}, "TEXT")});
  for (const VendorGroup& group : groups.groups()) {
    rows.add({word(group.key.is_point_to_point ? "p2p" : "collective"),
              word(tuple_of(group.members)), word(group.key.hash), word(group.id),
              word(group.name)});
  }
  return std::move(rows).finish();
}

Table step_table(const VendorGroups& groups, Spill& spill) {
  SpilledRows rows(
      spill, {"ClusterStepTraceTime",
              typed_columns({{{"step", "type", "\"index\""}, "TEXT"},
                             {{"computing", "communication_not_overlapped", "overlapped",
                               "communication", "free", "stage", "bubble",
                               "communication_not_overlapped_and_exclude_receive", "preparing"},
                              "NUMERIC"},
                             {{"dp_index", "pp_index", "tp_index"}, "INTEGER"}})});
  for (const StepLine& line : groups.step_lines()) {
    const auto place = [&](size_t index) {
      return line.place ? Cell((*line.place)[index]) : groups.has_places() ? word("NA") : Cell(0);
    };
    const auto& us = line.us;
    rows.add({line.step.empty() ? Cell() : word(line.step),
              word(line.is_of_stage ? "stage" : "rank"),
              word(line.is_of_stage ? tuple_of(line.ranks) : std::to_string(line.ranks.front())),
              Real{us[0]}, Real{us[1]}, Real{us[2]}, Real{us[3]}, Real{us[4]}, Real{us[5]},
              Real{us[6]}, Real{us[7]}, Real{us[8]}, place(0), place(1), place(2)});
  }
  return std::move(rows).finish();
}

void add_machine_tables(const VendorGroups& groups, Spill& spill, std::vector<Table>& tables) {
  SpilledRows hosts(spill, {"HostInfo", columns_named({"hostUid", "hostName"}, "TEXT")});
  SpilledRows devices(spill,
                      {"RankDeviceMap", typed_columns({{{"rankId", "deviceId"}, "INTEGER"},
                                                       {{"hostUid", "profilePath"}, "TEXT"}})});
  SpilledRows job(spill, {"ClusterBaseInfo", columns_named({"key", "value"}, "TEXT")});
  std::set<std::string_view> listed;
  for (const RankSummary& rank : groups.gathered().ranks) {
    if (rank.host_name.empty()) continue;
    if (listed.insert(rank.host_uid).second) hosts.add({word(rank.host_uid), word(rank.host_name)});
    devices.add({rank.rank, rank.device, word(rank.host_uid),
                 word(valid_utf8(std::filesystem::weakly_canonical(rank.path).native()))});
  }
  if (!groups.distributed_args().empty())
    job.add({word("distributed_args"), word(groups.distributed_args())});
  for (SpilledRows* rows : {&hosts, &devices, &job}) tables.push_back(std::move(*rows).finish());
}

}  // namespace

void write_cluster_database(const VendorGroups& groups, Spill& spill, OutputFile& file) {
  constexpr std::array kMakers = {group_table, time_table, bandwidth_table, matrix_table,
                                  step_table};
  std::vector<Table> tables(kMakers.size());
  tbb::parallel_for(size_t{0}, tables.size(),
                    [&](size_t index) { tables[index] = kMakers[index](groups, spill); });
  add_machine_tables(groups, spill, tables);
  std::erase_if(tables, [](const Table& table) { return table.rows == 0; });
  Progress uncounted;
  write_database(tables, file, uncounted);
}

bool has_only_cluster_tables(const std::filesystem::path& database) {
  try {
    const Database opened(database);
    return !Query(opened,
                  "SELECT 1 FROM file.sqlite_schema WHERE type = 'table' AND name NOT IN ("
                  "'ClusterCommunicationTime', 'ClusterCommunicationBandwidth', "
                  "'ClusterCommunicationMatrix', 'CommunicationGroupMapping', "
                  "'ClusterStepTraceTime', 'HostInfo', 'RankDeviceMap', 'ClusterBaseInfo')")
                .next();
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace npuprof::inline exporting
