// analysis.db has its own idea of a step: the tasks of the node calls that the host made during
// it. It also adds up kernels and collectives themselves, where the text files use the timeline.
#include "export/torch/analysis_database.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/sort.h"
#include "export/framework/cann_tables.h"
#include "export/framework/step_times.h"
#include "export/transit_text.h"
#include "layout/host_records.h"
#include "model/kernels.h"

namespace npuprof::torch {
namespace {

bool is_point_to_point(std::string_view name) {
  const auto starts = [&](const char* word) {
    return absl::StartsWithIgnoreCase({name.data(), name.size()}, word);
  };
  return starts("hcom_send") || starts("hcom_receive") || starts("hcom_batchsendrecv");
}

// As in torch_npu, the first word wins, which makes a reduce-scatter a "reduce".
std::string type_of(std::string_view name) {
  constexpr std::array<std::string_view, 10> kWords = {
      "send",    "reduce",    "invalid", "broadcast", "allreduce",
      "receive", "allgather", "scatter", "alltoall",  "batchsendrecv"};
  const std::string_view word = find_first_word(name, kWords);
  return std::string(word.empty() ? name.substr(0, name.find("__")) : word);
}

std::vector<Step> find_steps(const Recorded& recorded) {
  const Profile& profile = *recorded.profile;
  std::vector<Step> steps = recorded.links.host_steps;
  if (steps.empty()) {
    const Column<OperatorCall>& operators = recorded.trace.operators;
    steps = {{.host_start_ns = operators.empty() ? Step::kUnknown : operators.front().start_ns}};
  }
  const StepFinder finder(steps, StepFinder::End::kIncluded);
  std::vector<Interval> spans(steps.size(), {INT64_MAX, INT64_MIN});
  for (Row task = 0; task < profile.tasks.size(); ++task) {
    const Row call = profile.call_of(task);
    if (call == kNoRow || profile.calls.kind_of(call).level != kNodeLevel) continue;
    const Row step = finder.find(profile.calls.start_ns[call]);
    if (step == kNoRow || profile.calls.end_ns[call] > steps[step].end_ns) continue;
    spans[step] = {std::min(spans[step].start_ns, profile.tasks.start_ns[task]),
                   std::max(spans[step].end_ns, profile.tasks.end_ns[task])};
  }
  for (size_t index = 0; index < steps.size(); ++index) {
    if (spans[index].start_ns == INT64_MAX) continue;
    steps[index].start_ns = spans[index].start_ns;
    steps[index].end_ns = std::max(steps[index].end_ns, spans[index].end_ns);
  }
  return steps;
}

struct Work {
  enum Kind : uint8_t { kKernel, kCollective, kReceive };
  int64_t start_ns, end_ns;
  Kind kind;
};

Column<Work> list_work(const Profile& profile, const Device& device) {
  const std::vector<OperatorRole> roles = operator_roles(profile);
  Column<Work> work;
  work.reserve(device.end_task - device.first_task);
  for (Row task = device.first_task; task < device.end_task; ++task) {
    const Row op = profile.from_launch(task, profile.launches.op, profile.tasks.op[task]);
    if (op == kNoRow || roles[op].schedules_collective) continue;
    work.push_back({profile.tasks.start_ns[task], profile.tasks.end_ns[task], Work::kKernel});
  }
  for (const Collective& each : profile.communication.collectives) {
    if (&profile.devices[each.device] != &device || !profile.is_shown(each)) continue;
    const bool receives = profile.strings.view(each.name).starts_with("hcom_receive");
    work.push_back({each.start_ns, each.end_ns, receives ? Work::kReceive : Work::kCollective});
  }
  sort_nearly_sorted(work, [](const Work& a, const Work& b) { return a.start_ns < b.start_ns; });
  return work;
}

// The length of a union of intervals, which come in order of start.
struct Coverage {
  int64_t ns = 0, until_ns = INT64_MIN;

  void add(const Work& work) {
    add_duration(ns, work.end_ns - std::max(work.start_ns, until_ns));
    until_ns = std::max(until_ns, work.end_ns);
  }
};

StepTime add_up(std::span<const Work> all, const Step& step) {
  const auto from = [&](int64_t ns) {
    return std::partition_point(all.begin(), all.end(),
                                [&](const Work& each) { return each.start_ns < ns; });
  };
  const std::span work(from(step.start_ns), from(std::max(step.start_ns, step.end_ns)));
  StepTime time{.step = step.id};
  if (work.empty()) return time;
  Coverage computing;
  Coverage communication;
  Coverage busy;
  for (const Work& each : work) {
    (each.kind == Work::kKernel ? computing : communication).add(each);
    busy.add(each);
    if (each.kind == Work::kReceive) add_duration(time.bubble_ns, each.end_ns - each.start_ns);
  }
  const int64_t span_ns = busy.until_ns - work.front().start_ns;
  time.computing_ns = computing.ns;
  time.communication_ns = communication.ns;
  time.exposed_ns = busy.ns - computing.ns;
  time.free_ns = span_ns - busy.ns;
  time.stage_ns = span_ns - time.bubble_ns;
  time.exposed_less_bubble_ns = std::max<int64_t>(time.exposed_ns - time.bubble_ns, 0);
  if (step.host_start_ns != Step::kUnknown)
    time.preparing_ns = work.front().start_ns - step.host_start_ns;
  return time;
}

Table step_table(const Profile& profile, std::span<const Step> steps) {
  std::vector<StepTime> times;
  for (const Device& device : profile.devices) {
    const Column<Work> work = list_work(profile, device);
    if (work.empty()) continue;
    for (const Step& step : steps) times.emplace_back(add_up(work, step)).device = device.id;
  }
  return reshaped(step_time_table(std::move(times)), "StepTraceTime",
                  typed_columns({{{"deviceId"}, "INTEGER"},
                                 {{"step"}, "TEXT"},
                                 {{"computing", "communication_not_overlapped", "overlapped",
                                   "communication", "free", "stage", "bubble",
                                   "communication_not_overlapped_and_exclude_receive", "preparing"},
                                  "NUMERIC"}}),
                  [](size_t /*row*/, std::span<const Cell> cells, RowBuilder out) {
                    out.add(cells[0], cells[1].text_size() == 0 ? Cell() : cells[1]);
                    for (const Cell& cell : cells.subspan(2)) out.add(Real{cell.number()});
                  });
}

class CommunicationRows {
 public:
  CommunicationRows(const Transits& transits, std::span<const Step> steps)
      : by_step_(transits, steps, rules()) {
    for (const Section& section : by_step_.sections()) {
      for (const Transits::Entry* entry : section.entries) {
        times_.push_back({&section, entry});
        add_media(transits.analysis_of(*entry));
      }
      for (auto& row : by_step_.matrix_of(section)) links_.emplace_back(&section, std::move(row));
    }
  }

  static std::vector<Table> tables(const std::shared_ptr<const CommunicationRows>& rows) {
    return {
        {"CommAnalyzerBandwidth",
         typed_columns({{{"hccl_op_name", "group_name", "transport_type"}, "TEXT"},
                        {{"transit_size", "transit_time", "bandwidth", "large_packet_ratio",
                          "package_size", "count", "total_duration"},
                         "NUMERIC"},
                        {{"step", "type"}, "TEXT"}}),
         rows->media_.size(), std::bind_front(&CommunicationRows::fill_medium, rows)},
        {"CommAnalyzerMatrix",
         typed_columns(
             {{{"hccl_op_name", "group_name", "src_rank", "dst_rank", "transport_type"}, "TEXT"},
              {{"transit_size", "transit_time", "bandwidth"}, "NUMERIC"},
              {{"step", "type", "op_name"}, "TEXT"}}),
         rows->links_.size(), std::bind_front(&CommunicationRows::fill_link, rows)},
        {"CommAnalyzerTime",
         typed_columns({{{"hccl_op_name", "group_name"}, "TEXT"},
                        {{"start_timestamp", "elapse_time", "transit_time", "wait_time",
                          "synchronization_time", "idle_time"},
                         "NUMERIC"},
                        {{"step", "type"}, "TEXT"}}),
         rows->times_.size(), std::bind_front(&CommunicationRows::fill_time, rows)}};
  }

  void add_to(RankAnalysis& analysis) const {
    StringPool& strings = analysis.strings;
    const auto key_of = [&](const Section& section, std::string_view name, Text group) {
      return RecordKey{strings.intern(section.step), strings.intern(name),
                       strings.intern(group.view()), section.is_point_to_point ? 1U : 0U};
    };
    const size_t first = analysis.collectives.size();
    for (const auto& [section, entry] : times_) {
      analysis.collectives.push_back({key_of(*section, entry->name.view(), entry->group),
                                      start_us_of(*entry), milliseconds_of(entry->times)});
    }
    for (const MediumRow& row : media_) {
      const auto& [bytes, of_size] = row.of_size;
      analysis.media.push_back({analysis.collectives[first + row.collective].key,
                                strings.intern(name_of(row.medium)),
                                static_cast<uint32_t>(of_size.transits), millions(row.total.bytes),
                                millions(row.total.ns), bandwidth(row.total), row.large_share,
                                millions(bytes), millions(of_size.ns)});
    }
    for (const auto& [section, row] : links_) {
      const auto& [medium, traffic] = row.link.traffic;
      analysis.links.push_back({key_of(*section, row.label, row.group),
                                strings.intern(medium == Medium::kOtherSdma ? "" : name_of(medium)),
                                strings.intern(row.name.view()), row.link.source,
                                row.link.destination, millions(traffic.bytes),
                                millions(traffic.ns)});
    }
  }

 private:
  using Section = StepCommunication::Section;
  struct TimeRow {
    const Section* section;
    const Transits::Entry* entry;
  };
  struct MediumRow {
    Row collective;  // Into the times.
    Medium medium;
    Traffic total;
    double large_share;
    std::pair<uint64_t, Traffic> of_size;
  };

  static CommunicationRules rules() {
    CommunicationRules rules = communication_rules();
    rules.lone_step_takes_all = false;
    return rules;
  }

  void add_media(const TransitAnalysis& analysis) {
    for (const Medium medium : kListedMedia) {
      MediumUse use = use_of(medium, analysis);
      if (use.total.bytes == 0 && use.total.ns == 0) continue;
      if (use.by_size.empty()) use.by_size.emplace_back();
      for (const auto& size : use.by_size) {
        media_.push_back(
            {static_cast<Row>(times_.size() - 1), medium, use.total, use.large_share, size});
      }
    }
  }

  static void add_traffic(const Traffic& traffic, RowBuilder& out) {
    out.add(Real{millions(traffic.bytes)}, Real{millions(traffic.ns)}, Real{bandwidth(traffic)});
  }

  static double start_us_of(const Transits::Entry& entry) {
    const int64_t whole_us = entry.start_ns / 1000;
    return static_cast<double>(whole_us) + static_cast<double>(entry.start_ns % 1000) / 1e3;
  }
  static std::array<double, 5> milliseconds_of(const CollectiveTimes& times) {
    return {millions(times.elapsed_ns), millions(times.transit_ns), millions(times.wait_ns),
            millions(times.synchronization_ns), millions(times.idle_ns())};
  }

  void fill_time(size_t row, RowBuilder out) const {
    const auto [section, entry] = times_[row];
    out.add(entry->name, entry->group, Real{start_us_of(*entry)});
    for (const double ms : milliseconds_of(entry->times)) out.add(Real{ms});
    out.add(Text(section->step), section->kind());
  }

  void fill_medium(size_t index, RowBuilder out) const {
    const MediumRow& row = media_[index];
    const auto [section, entry] = times_[row.collective];
    out.add(entry->name, entry->group, Text(name_of(row.medium)));
    add_traffic(row.total, out);
    out.add(Real{row.large_share}, Real{millions(row.of_size.first)}, row.of_size.second.transits,
            Real{millions(row.of_size.second.ns)}, Text(section->step), section->kind());
  }

  void fill_link(size_t index, RowBuilder out) const {
    const auto& [section, row] = links_[index];
    thread_local std::array<std::string, 2> ranks;
    ranks = {std::to_string(row.link.source), std::to_string(row.link.destination)};
    const Medium medium = row.link.traffic.medium;
    out.add(Text(row.label), row.group, Text(ranks[0]), Text(ranks[1]),
            medium == Medium::kOtherSdma ? Cell() : Cell(Text(name_of(medium))));
    add_traffic(row.link.traffic.traffic, out);
    out.add(Text(section->step), section->kind(), row.name);
  }

  StepCommunication by_step_;
  Column<TimeRow> times_;
  Column<MediumRow> media_;
  std::vector<std::pair<const Section*, StepCommunication::MatrixRow>> links_;
};

}  // namespace

CommunicationRules communication_rules() { return {is_point_to_point, type_of, "Op Name", false}; }

void add_communication_records(const Transits& transits, std::span<const Step> steps,
                               RankAnalysis& analysis) {
  CommunicationRows(transits, steps).add_to(analysis);
}

std::vector<Table> analysis_tables(const Recorded& recorded, const Transits& transits) {
  const std::vector<Step> steps = find_steps(recorded);
  std::vector<Table> tables;
  if (!transits.entries().empty())
    tables = CommunicationRows::tables(std::make_shared<CommunicationRows>(transits, steps));
  tables.push_back(step_table(*recorded.profile, steps));
  return tables;
}

}  // namespace npuprof::torch
