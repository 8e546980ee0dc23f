#include "framework/communication_database.h"

#include <memory>

#include "export/transit_text.h"
#include "framework/cann_tables.h"

namespace npuprof {
namespace {

using Entry = Transits::Entry;

std::vector<ColumnSpec> columns_of(std::initializer_list<const char*> texts,
                                   std::initializer_list<const char*> numbers) {
  std::vector<ColumnSpec> columns = columns_named({"hccl_op_name", "group_name"}, "TEXT");
  for (const char* name : texts) columns.push_back({name, "TEXT"});
  for (const char* name : numbers) columns.push_back({name, "NUMERIC"});
  return columns;
}

void add_traffic(const Traffic& traffic, RowBuilder& out) {
  out.add(Real{millions(traffic.bytes)}, Real{millions(traffic.ns)}, Real{bandwidth(traffic)});
}

Table time_table(std::span<const Entry> entries) {
  return {"CommAnalyzerTime",
          columns_of({}, {"start_timestamp", "elapse_time", "transit_time", "wait_time",
                          "synchronization_time", "idle_time"}),
          entries.size(), [entries](size_t row, RowBuilder out) {
            const Entry& entry = entries[row];
            const CollectiveTimes& times = entry.times;
            const int64_t whole_us = entry.start_ns / 1000;
            out.add(entry.name, entry.group,
                    Real{static_cast<double>(whole_us) +
                         static_cast<double>(entry.start_ns % 1000) / 1e3});
            for (const double ns : {times.elapsed_ns, times.transit_ns, times.wait_ns,
                                    times.synchronization_ns, times.idle_ns()}) {
              out.add(Real{millions(ns)});
            }
          }};
}

// A row for each size of transit on each medium that was used.
Table bandwidth_table(const Transits& transits) {
  struct Line {
    const Entry* entry;
    Medium medium;
    Traffic total;
    double large_share;
    std::pair<uint64_t, Traffic> of_size;
  };
  const auto lines = std::make_shared<Column<Line>>();
  for (const Entry& entry : transits.entries()) {
    const TransitAnalysis analysis = transits.analysis_of(entry);
    for (const Medium medium : kListedMedia) {
      MediumUse use = use_of(medium, analysis);
      if (use.total.bytes == 0 && use.total.ns == 0) continue;
      if (use.by_size.empty()) use.by_size.emplace_back();
      for (const auto& of_size : use.by_size) {
        lines->push_back({&entry, medium, use.total, use.large_share, of_size});
      }
    }
  }
  return {"CommAnalyzerBandwidth",
          columns_of({"transport_type"},
                     {"transit_size", "transit_time", "bandwidth", "large_packet_ratio",
                      "package_size", "count", "total_duration"}),
          lines->size(), [lines](size_t row, RowBuilder out) {
            const Line& line = (*lines)[row];
            const auto& [bytes, traffic] = line.of_size;
            out.add(line.entry->name, line.entry->group, Text(name_of(line.medium)));
            add_traffic(line.total, out);
            out.add(Real{line.large_share}, Real{millions(bytes)}, traffic.transits,
                    Real{millions(traffic.ns)});
          }};
}

Table matrix_table(const Transits& transits) {
  struct Line {
    const Entry* entry;
    const LinkTraffic* link;
    StringId source, destination;
  };
  const auto ranks = std::make_shared<StringPool>();
  const auto lines = std::make_shared<Column<Line>>();
  for (const Entry& entry : transits.entries()) {
    for (const Transits::Link& link : transits.links_of(entry)) {
      lines->push_back({&entry, &link.traffic, ranks->intern(std::to_string(link.source)),
                        ranks->intern(std::to_string(link.destination))});
    }
  }
  return {"CommAnalyzerMatrix",
          columns_of({"src_rank", "dst_rank", "transport_type"},
                     {"transit_size", "transit_time", "bandwidth"}),
          lines->size(), [lines, ranks](size_t row, RowBuilder out) {
            const auto& [entry, link, source, destination] = (*lines)[row];
            out.add(
                entry->name, entry->group, (*ranks)[source], (*ranks)[destination],
                link->medium == Medium::kOtherSdma ? Cell() : Cell(Text(name_of(link->medium))));
            add_traffic(link->traffic, out);
          }};
}

}  // namespace

std::vector<Table> communication_database(const Transits& transits) {
  if (transits.entries().empty()) return {};
  return {matrix_table(transits), time_table(transits.entries()), bandwidth_table(transits)};
}

}  // namespace npuprof
