#include <fmt/format.h>

#include <algorithm>

#include "export/cluster/files.h"
#include "export/transit_text.h"
#include "read/framework/python_text.h"
#include "write/json_text.h"

namespace npuprof::inline exporting {
namespace {

using Circles = std::map<std::vector<uint32_t>, std::set<GroupKey>>;

// Readers compare the tuple as text, so it must be spelled as Python spells it.
std::string python_tuple(const std::vector<uint32_t>& ranks) {
  return fmt::format("({}{})", fmt::join(ranks, ", "), ranks.size() == 1 ? "," : "");
}

std::string number(double value) { return fmt::to_string(value); }
std::string list_of(const std::vector<uint32_t>& ranks) {
  return fmt::format("[{}]", fmt::join(ranks, ", "));
}

// Objects within objects, whose members have to come in order.
class NestedWriter {
 public:
  explicit NestedWriter(OutputFile& file) : file_(file) {}

  void add(std::vector<std::string> keys, std::string_view value) {
    size_t shared = 0;
    while (shared + 1 < open_.size() && open_[shared] == keys[shared]) ++shared;
    if (!open_.empty()) text_.append(open_.size() - 1 - shared, '}').append(",\n");
    for (size_t depth = shared; depth < keys.size(); ++depth) {
      text_.append(json_string(keys[depth])).append(depth + 1 < keys.size() ? ": {" : ": ");
    }
    text_ += value;
    open_ = std::move(keys);
    if (text_.size() > size_t{1} << 20) file_.append(std::exchange(text_, ""));
  }
  void finish() { file_.append(text_.append(std::max<size_t>(open_.size(), 1), '}') + "\n"); }

 private:
  OutputFile& file_;
  std::string text_ = "{";
  std::vector<std::string> open_;
};

// One collective on one rank, or the sum of a step's.
struct Usage {
  std::optional<double> start_us;
  std::array<double, 5> ms{};
  std::map<std::string_view, MediumTotal> media;

  std::string json() const {
    const auto ratio = [&](CollectiveRecord::Part part) {
      return number(rounded_ratio(ms[part], ms[part] + ms[CollectiveRecord::kTransit]));
    };
    JsonMembers times = {{"Elapse Time(ms)", number(ms[0])},
                         {"Transit Time(ms)", number(ms[1])},
                         {"Wait Time(ms)", number(ms[2])},
                         {"Synchronization Time(ms)", number(ms[3])},
                         {"Idle Time(ms)", number(ms[4])},
                         {"Wait Time Ratio", ratio(CollectiveRecord::kWait)},
                         {"Synchronization Time Ratio", ratio(CollectiveRecord::kSynchronization)}};
    if (start_us) times.insert(times.begin(), {"Start Timestamp(us)", number(*start_us)});
    JsonMembers bandwidths;
    for (const Medium medium : kListedMedia) {
      const auto found = media.find(name_of(medium));
      bandwidths.emplace_back(name_of(medium),
                              medium_json(found == media.end() ? MediumTotal() : found->second));
    }
    return json_object({{"Communication Time Info", json_object(times)},
                        {"Communication Bandwidth Info", json_object(bandwidths)}});
  }

  std::string medium_json(const MediumTotal& total) const {
    std::vector<std::string> sizes;
    for (const auto& [size_mb, transits] : total.by_size) {
      if (transits.first > 0)
        sizes.push_back(fmt::format(R"("{}": [{}, {}])", python_float(size_mb), transits.first,
                                    transits.second));
    }
    JsonMembers members = {{"Transit Size(MB)", number(total.mb)},
                           {"Transit Time(ms)", number(total.ms)},
                           {"Bandwidth(GB/s)", number(rounded_ratio(total.mb, total.ms))},
                           {"Size Distribution", fmt::format("{{{}}}", fmt::join(sizes, ", "))}};
    if (start_us) members.emplace_back("Large Packet Ratio", number(total.large_share));
    return json_object(members);
  }
};

void write_times(const VendorGroups& groups, const Circles& circles, OutputFile& file) {
  NestedWriter writer(file);
  for (const auto& circle : circles) {
    StringPool words;
    std::map<std::tuple<StringId, StringId, uint32_t>, Usage> usages;  // By step, title and rank.
    for (const uint32_t rank : circle.first) {
      const StoredAnalysis analysis =
          groups.analysis_of(rank, {.collectives = true, .media = true});
      const StringList& text = analysis.strings;
      const auto for_own_and_total = [&](const RecordKey& key, auto add) {
        if (!circle.second.contains(group_of(analysis, key))) return;
        for (const std::string_view name : {text.view(key.name), kTotalName}) {
          const StringId step = words.intern(text.view(key.step));
          add(usages[{step, words.intern(fmt::format("{}@{}", name, text.view(key.group))), rank}],
              name == kTotalName);
        }
      };
      for (const CollectiveRecord& record : analysis.collectives) {
        for_own_and_total(record.key, [&](Usage& usage, bool is_total) {
          if (!is_total) usage.start_us = record.start_us;
          std::ranges::transform(usage.ms, record.ms, usage.ms.begin(), std::plus());
        });
      }
      for (const MediumRecord& record : analysis.media) {
        const std::string_view medium = words.view(words.intern(text.view(record.medium)));
        for_own_and_total(
            record.key, [&](Usage& usage, bool /*is_total*/) { usage.media[medium].add(record); });
      }
    }
    const std::string ranks = python_tuple(circle.first);
    for (const auto& [key, usage] : usages) {
      const auto [step, title, rank] = key;
      writer.add({ranks, std::string(words.view(step)), std::string(words.view(title)),
                  std::to_string(rank)},
                 usage.json());
    }
  }
  writer.finish();
}

void write_matrix(const VendorGroups& groups, const Circles& circles, OutputFile& file) {
  NestedWriter writer(file);
  for (const auto& [ranks, keys] : circles) {
    std::vector<MergedLink> links = groups.merge_links(keys, {ranks.begin(), ranks.end()});
    std::ranges::stable_sort(links, {}, [](const MergedLink& link) {
      return std::tie(link.step, link.group, link.name);
    });
    const std::string tuple = python_tuple(ranks);
    for (const MergedLink& link : links) {
      writer.add(
          {tuple, link.step, link.name + "@" + link.group,
           fmt::format("{}-{}", link.source, link.destination)},
          json_object({{"Transport Type", link.medium.empty() ? "null" : json_string(link.medium)},
                       {"Transit Time(ms)", number(link.ms)},
                       {"Transit Size(MB)", number(link.mb)},
                       {"Op Name", json_string(link.collective)},
                       {"Bandwidth(GB/s)", number(rounded_ratio(link.mb, link.ms))}}));
    }
  }
  writer.finish();
}

std::string groups_json(const VendorGroups& groups) {
  std::array<std::vector<std::string>, 2> ranks;
  std::array<std::vector<std::string>, 2> described;
  for (const VendorGroup& group : groups.groups()) {
    const size_t kind = group.key.is_point_to_point ? 1 : 0;
    ranks[kind].push_back(list_of(group.seen));
    described[kind].push_back(json_object({{"type", json_string(kind == 1 ? "p2p" : "collective")},
                                           {"rank_set", list_of(group.members)},
                                           {"group_name", json_string(group.key.hash)},
                                           {"group_id", json_string(group.id)},
                                           {"pg_name", json_string(group.name)}}));
  }
  described[0].insert(described[0].end(), described[1].begin(), described[1].end());
  return json_object({{"collective", json_list(ranks[0])},
                      {"p2p", json_list(ranks[1])},
                      {"comm_group_parallel_info", json_list(described[0])}}) +
         "\n";
}

std::string step_times_csv(const VendorGroups& groups) {
  std::string text =
      "Step,Type,Index,Computing,Communication(Not "
      "Overlapped),Overlapped,Communication,Free,Stage,Bubble,"
      "Communication(Not Overlapped and Exclude Receive),Preparing";
  text += groups.has_places() ? ",DP Index,PP Index,TP Index\n" : "\n";
  for (const StepLine& line : groups.step_lines()) {
    std::string step(room_for(line.step.size()), '\0');
    step.resize(static_cast<size_t>(print_csv_cell(step.data(), Text(line.step)) - step.data()));
    text += line.is_of_stage ? fmt::format(R"j({},stage,"{}")j", step, python_tuple(line.ranks))
                             : fmt::format("{},rank,{}", step, line.ranks.front());
    for (const double us : line.us) text += "," + python_float(us);
    if (groups.has_places())
      text += line.place ? fmt::format(",{}", fmt::join(*line.place, ",")) : ",NA,NA,NA";
    text += '\n';
  }
  return text;
}

}  // namespace

void add_cluster_texts(const VendorGroups& groups, const std::filesystem::path& folder,
                       OutputSet& outputs) {
  const auto kind = [&](const char* name) { return FileKind{folder, name, "", false}; };
  outputs.add(kind("cluster_step_trace_time.csv"),
              [&groups](OutputFile& file) { file.append(step_times_csv(groups)); });
  outputs.add(kind("communication_group.json"),
              [&groups](OutputFile& file) { file.append(groups_json(groups)); });
  Circles circles;
  for (const VendorGroup& group : groups.groups()) circles[group.seen].insert(group.key);
  for (const auto& [name, write] : {std::pair("cluster_communication.json", &write_times),
                                    {"cluster_communication_matrix.json", &write_matrix}}) {
    const OutputSet::Write job = [&groups, circles, write = write](OutputFile& file) {
      write(groups, circles, file);
    };
    outputs.add(kind(name), circles.empty() ? nullptr : job);
  }
}

}  // namespace npuprof::inline exporting
