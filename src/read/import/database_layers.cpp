// The layers of a database that no answer needs. Counters keep the names of their columns.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/trace/forms.h"
#include "read/import/kept_layers.h"
#include "read/import/table_scan.h"

namespace npuprof::inline read {
namespace {

struct SampleTable {
  std::string_view table, layer;
  // The columns that tell its series apart. Those in `words` hold ids of STRING_IDS.
  std::array<std::string_view, 2> numbers = {}, words = {};
};

// The layers have the names that they have in the timeline.
constexpr auto kSampleTables = std::to_array<SampleTable>({
    {"CPU_USAGE", "CPU Usage", {"cpuId"}},
    {"HOST_MEM_USAGE", "Memory Usage"},
    {"HOST_NETWORK_USAGE", "Network Usage"},
    {"HOST_DISK_USAGE", "Disk Usage"},
    {"NPU_MEM", "NPU MEM", {}, {"type"}},
    {"ACC_PMU", "Acc PMU", {"accId"}},
    {"HCCS", "HCCS"},
    {"NIC", "NIC", {"funcId"}},
    {"ROCE", "RoCE", {"funcId"}},
    {"PCIE", "PCIe"},
    {"HBM", "HBM", {"hbmId"}, {"type"}},
    {"DDR", "DDR"},
    {"SOC_BANDWIDTH_LEVEL", "Stars Soc Info"},
    {"CHIP_TRANS", "Stars Chip Trans", {"linkId"}, {"linkKind"}},
    {"LLC", "LLC", {"llcId"}, {"mode"}},
    {"SIO", "SIO", {}, {"name"}},
    {"QOS", "QoS", {"dieId"}, {"eventName"}},
});

class DatabaseLayers {
 public:
  DatabaseLayers(const Database& database, const Trace& trace, bool with_host)
      : database_(database), trace_(trace), with_host_(with_host) {}

  std::vector<Layer> read(uint32_t first_sort_index) && {
    next_index_ = first_sort_index;
    for (TableScan rows(database_, "STRING_IDS", {"id", "value"}); rows.next();) {
      words_[rows.integer(0)] = layers_.id(rows.text(1));
    }
    if (with_host_ && database_.has("OSRT_API")) {
      add_slices(new_layer("OS Runtime API", true), "Thread",
                 "SELECT startNs, endNs, globalTid, name FROM OSRT_API");
    }
    if (database_.has("COMMUNICATION_TASK_INFO") && database_.has("TASK")) {
      add_slices(
          new_layer("Communication", false), "Plane",
          fmt::format("SELECT startNs, endNs, planeId, info.taskType, srcRank, dstRank, size "
                      "FROM COMMUNICATION_TASK_INFO info JOIN TASK USING (globalTaskId) "
                      "WHERE deviceId = {}",
                      trace_.device));
    }
    for (const SampleTable& each : kSampleTables) {
      if (database_.has(each.table, "timestampNs")) add_samples(each);
    }
    return std::move(layers_).finish(trace_.window);
  }

 private:
  KeptLayers::Events& new_layer(std::string_view name, bool is_on_host) {
    const uint32_t index = next_index_++;
    KeptLayers::Events& events = layers_[index];
    events.head = {std::string(name), is_on_host ? "CPU" : fmt::format("NPU {}", trace_.device),
                   layer_pid(index, trace_.device), index};
    return events;
  }

  StringId word(int64_t id) const {
    const auto found = words_.find(id);
    return found == words_.end() ? StringId::kNotAvailable : found->second;
  }

  static bool is_possible(int64_t time_ns) { return time_ns >= 0 && time_ns < kLatestNs; }

  // The query gives the start, the end, the track, the name's id, and then the arguments.
  void add_slices(KeptLayers::Events& events, std::string_view track_word, const std::string& sql) {
    constexpr size_t kFirstArgument = 4;
    std::set<uint32_t> tracks;
    Query rows(database_, sql);
    std::vector<Argument> arguments;
    for (const std::string& heading : std::span(rows.headings()).subspan(kFirstArgument)) {
      arguments.push_back({layers_.word(heading)});
    }
    while (rows.next()) {
      const KeptLayers::Event slice{rows.integer(0), rows.integer(1),
                                    static_cast<uint32_t>(rows.integer(2)), word(rows.integer(3))};
      if (!is_possible(slice.start_ns) || !is_possible(slice.end_ns)) continue;
      for (size_t at = 0; at < arguments.size(); ++at) {
        arguments[at].value = rows.integer(static_cast<int>(kFirstArgument + at));
      }
      tracks.insert(slice.track);
      layers_.add(slice, arguments, events.slices);
    }
    for (const uint32_t id : tracks) {
      events.head.tracks.push_back({id, fmt::format("{} {}", track_word, id)});
    }
  }

  void add_samples(const SampleTable& table) {
    TableScan rows(database_, table.table);
    const size_t time = rows.find({"timestampNs"});
    const size_t device = rows.find({"deviceId"});
    if (device == Rows::kNoColumn && !with_host_) return;
    KeptLayers::Events& events = new_layer(table.layer, device == Rows::kNoColumn);
    std::vector<size_t> numbers, words;
    std::vector<std::pair<size_t, Text>> values;
    for (size_t column = 0; column < rows.headings().size(); ++column) {
      const std::string& heading = rows.headings()[column];
      if (std::ranges::count(table.numbers, heading) > 0) {
        numbers.push_back(column);
      } else if (std::ranges::count(table.words, heading) > 0) {
        words.push_back(column);
      } else if (column != time && column != device) {
        values.emplace_back(column, layers_.word(heading));
      }
    }
    std::vector<Argument> arguments;
    while (rows.next()) {
      if (!rows.is_null(device) && rows.integer(device) != trace_.device) continue;
      std::string name(table.layer);
      for (const size_t column : numbers) name += fmt::format(" {}", rows.integer(column));
      for (const size_t column : words) {
        name.append(" ").append(rows.number(column) ? layers_.view(word(rows.integer(column)))
                                                    : rows.text(column));
      }
      arguments.clear();
      for (const auto& [column, heading] : values) {
        if (const auto value = rows.number(column)) arguments.push_back({heading, Real{*value}});
      }
      const int64_t time_ns = rows.integer(time);
      if (is_possible(time_ns)) {
        layers_.add({time_ns, time_ns, 0, layers_.id(name)}, arguments, events.readings);
      }
    }
  }

  const Database& database_;
  const Trace& trace_;
  bool with_host_;
  uint32_t next_index_ = 0;
  KeptLayers layers_;
  absl::flat_hash_map<int64_t, StringId> words_;
};

}  // namespace

void add_database_layers(const Database& database, const Trace& trace, bool with_host,
                         std::vector<Layer>& layers) {
  constexpr uint32_t kAfterTheTracesLayers = 100;
  for (Layer& layer : DatabaseLayers(database, trace, with_host).read(kAfterTheTracesLayers)) {
    const auto same = std::ranges::find_if(layers, [&](const Layer& other) {
      return other.name == layer.name && other.label == layer.label;
    });
    if (same == layers.end()) {
      layers.push_back(std::move(layer));
      continue;
    }
    // The planes go below the tracks of their collectives.
    same->tracks.insert(same->tracks.end(), layer.tracks.begin(), layer.tracks.end());
    same->sources.insert(same->sources.end(), layer.sources.begin(), layer.sources.end());
  }
}

}  // namespace npuprof::inline read
