#include "export/communication_database.h"

#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "export/transit_text.h"
#include "write/database.h"

namespace npuprof::inline exporting {
namespace {

// Each starts with the collective's name and group.
class CollectiveTable {
 public:
  CollectiveTable(std::string name, std::initializer_list<const char*> texts,
                  std::initializer_list<const char*> numbers)
      : table_{std::move(name), {{"hccl_op_name", "TEXT"}, {"group_name", "TEXT"}}} {
    for (const char* text : texts) table_.columns.push_back({text, "TEXT"});
    for (const char* number : numbers) table_.columns.push_back({number, "NUMERIC"});
  }

  template <class... Values>
  void add(Values... values) {
    cells_.insert(cells_.end(), {Cell(values)...});
    ++table_.rows;
  }

  Table take() && {
    table_.fill = [cells = std::move(cells_), width = table_.columns.size()](size_t row,
                                                                             RowBuilder out) {
      for (size_t column = 0; column < width; ++column) out.add(cells[row * width + column]);
    };
    return std::move(table_);
  }

 private:
  Table table_;
  std::vector<Cell> cells_;
};

Real in_millions(auto amount) { return {millions(amount)}; }

void add_bandwidths(Text name, Text group, const TransitAnalysis& analysis,
                    CollectiveTable& table) {
  for (const Medium medium : kListedMedia) {
    MediumUse use = use_of(medium, analysis);
    if (use.total.bytes == 0) continue;
    if (use.by_size.empty()) use.by_size.emplace_back();
    for (const auto& [bytes, traffic] : use.by_size) {
      table.add(name, group, Text(name_of(medium)), in_millions(use.total.bytes),
                in_millions(use.total.ns), Real{bandwidth(use.total)}, Real{use.large_share},
                in_millions(bytes), traffic.transits, in_millions(traffic.ns));
    }
  }
}

}  // namespace

void write_communication_database(const Profile& profile, OutputFile& file, Progress& progress) {
  CollectiveTable times("CommAnalyzerTime", {},
                        {"start_timestamp", "elapse_time", "transit_time", "wait_time",
                         "synchronization_time", "idle_time"});
  CollectiveTable bandwidths("CommAnalyzerBandwidth", {"transport_type"},
                             {"transit_size", "transit_time", "bandwidth", "large_packet_ratio",
                              "package_size", "count", "total_duration"});
  CollectiveTable matrix("CommAnalyzerMatrix", {"src_rank", "dst_rank", "transport_type"},
                         {"transit_size", "transit_time", "bandwidth"});
  StringPool ranks;
  const auto rank = [&](uint32_t number) { return ranks[ranks.intern(std::to_string(number))]; };
  analyse_transits(profile, [&](const Collective& collective, const TransitAnalysis& analysis) {
    const Text name = profile.strings[collective.name];
    const Text group = profile.strings[collective.group_hash];
    const CollectiveTimes& spent = analysis.times;
    times.add(name, group, Real{static_cast<double>(collective.start_ns) / 1000},
              in_millions(spent.elapsed_ns), in_millions(spent.transit_ns),
              in_millions(spent.wait_ns), in_millions(spent.synchronization_ns),
              in_millions(spent.idle_ns()));
    add_bandwidths(name, group, analysis, bandwidths);
    for (const auto& [ends, link] : analysis.links) {
      matrix.add(name, group, rank(ends.first), rank(ends.second),
                 link.medium == Medium::kOtherSdma ? Cell() : Text(name_of(link.medium)),
                 in_millions(link.traffic.bytes), in_millions(link.traffic.ns),
                 Real{bandwidth(link.traffic)});
    }
  });
  std::vector<Table> tables;
  for (CollectiveTable* each : {&times, &bandwidths, &matrix}) {
    progress.expect(tables.emplace_back(std::move(*each).take()).rows);
  }
  write_database(tables, file, progress);
}

}  // namespace npuprof::inline exporting
