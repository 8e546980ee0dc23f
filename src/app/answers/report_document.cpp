#include <absl/strings/str_replace.h>

#include <algorithm>

#include <map>

#include "analyse/answers/report.h"
#include "app/answers/documents.h"
#include "app/answers/forms.h"
#include "base/strings.h"
#include "model/trace/forms.h"

namespace npuprof::inline app {
namespace {

class RankWriter {
 public:
  RankWriter(const RankReport& rank, Room room, std::string prefix, Document& document)
      : rank_(rank),
        details_(*rank.details),
        is_page_(room == Room::kPage),
        document_(document),
        prefix_(std::move(prefix)) {}

  void write() {
    // On a page, the steps and their chart would push the findings off the first screen.
    if (is_page_) add_diagnoses();
    add_steps();
    if (!is_page_) add_diagnoses();
    add_kernels("Kernels by type" + describe_peaks(), first_of(details_.by_type, rows(5)));
    add_kernels("Kernels by shape and data type", first_of(details_.by_shape, rows(3)));
    if (is_page_) add_collectives();
    add_gaps();
    add_memory();
    add_unanswered();
  }

 private:
  size_t rows(size_t on_screen) const { return is_page_ ? 20 : on_screen; }
  Section& add(const std::string& title) {
    return document_.sections.emplace_back(Section{prefix_ + title});
  }
  std::string offset(int64_t ns) const {
    return fmt::format("{:.3f} ms", static_cast<double>(ns - rank_.span.start_ns) / 1e6);
  }

  std::string describe_steps() const {
    if (rank_.step_origin == StepOrigin::kNone)
      return "No steps are marked, and none could be inferred";
    std::string text = counted(rank_.steps, "step");
    if (rank_.step_origin == StepOrigin::kInferred) text += ", inferred from the order of kernels";
    if (rank_.step_origin == StepOrigin::kRecorded) text += ", from the vendor's sums";
    if (details_.prefill_steps > 0) {
      text += fmt::format("; {} prefill, {} decode", details_.prefill_steps,
                          rank_.steps - details_.prefill_steps);
    }
    return text + "; median " + show_time(details_.median_step_ns);
  }

  std::string describe_peaks() const {
    const auto [teraflops, gigabytes_per_s] = details_.peaks;
    if (details_.by_shape.empty()) return "";
    return fmt::format(
        " (peaks: {}, {})",
        teraflops > 0 ? fmt::format("{:.0f} TFLOP/s", teraflops) : "give --peak-tflops",
        gigabytes_per_s > 0 ? fmt::format("{:.0f} GB/s", gigabytes_per_s) : "give --peak-gbps");
  }

  void add_steps() {
    if (rank_.steps == 0) return;
    Section& section = add("Steps");
    section.lines = {describe_steps()};
    for (const LayerRun& run : details_.layers) {
      section.lines.back() +=
          fmt::format("; {} layers of {} kernels", run.layers, run.kernels_each);
    }
    if (rank_.steps < 2) return;
    int64_t longest_ns = 0;
    StackChart chart = split_chart();
    for (const TraceStep& step : details_.steps) {
      longest_ns = std::max(longest_ns, step.split.total_ns());
      add_stack(step.id, step.split, chart);
    }
    section.chart = std::move(chart);
    section.grid = split_grid("Step");
    for (const TraceStep& step : first_of(details_.steps, rows(3))) {
      const std::string label =
          fmt::format("{} {}", step.id, step.is_partial ? "(partial)" : name_of(step.phase).view());
      section.grid.rows.push_back(split_row(label, step.split, longest_ns));
      section.grid.rows.back().spot = {rank_.rank, step.span};
    }
  }

  void add_diagnoses() {
    Grid& grid = add("Findings").grid = {{">At stake", ">Share", "What"}};
    for (const Diagnosis& each : first_of(details_.diagnoses, rows(4))) {
      const double share = share_of(each.at_stake_ns, rank_.split.total_ns());
      const NamedSpan& worst = each.evidence.front();
      const std::string example =
          fmt::format("{}; see {} at {}", each.summary, worst.name, offset(worst.span.start_ns));
      grid.rows.push_back(
          {{show_time(each.at_stake_ns), show_share(share), is_page_ ? example : each.summary},
           Spot{rank_.rank, worst.span},
           {share},
           std::string(each.advice)});
    }
  }

  void add_kernels(const std::string& title, std::span<const KernelGroup> groups) {
    if (groups.empty()) return;
    const bool has_shapes = !groups.front().shapes.empty();
    const bool has_rates = std::ranges::any_of(
        groups, [](const KernelGroup& each) { return each.gigabytes_per_s || each.bound; });
    Grid& grid = add(title).grid = {{"Type", ">Count", ">Total", ">Median", ">p99"}};
    if (has_rates) grid.headings.insert(grid.headings.end(), {"Bound", ">TFLOP/s", ">GB/s"});
    if (has_shapes) grid.headings.emplace_back("Inputs");
    const auto rate = [](std::optional<double> value, std::optional<double> share) {
      return !value  ? ""
             : share ? fmt::format("{:.0f} ({:.0f}%)", *value, 100 * *share)
                     : fmt::format("{:.0f}", *value);
    };
    for (const KernelGroup& group : groups) {
      GridRow row{{group.type, std::to_string(group.count), show_time(group.total_ns),
                   show_time(group.median_ns), show_time(group.p99_ns)},
                  Spot{rank_.rank, group.longest},
                  {share_of(group.total_ns, groups.front().total_ns)}};
      if (has_rates) {
        row.cells.insert(
            row.cells.end(),
            {std::string(name_of(group.bound)), rate(group.teraflops, group.share_of_peak_flops),
             rate(group.gigabytes_per_s, group.share_of_peak_bandwidth)});
      }
      if (has_shapes)
        row.cells.push_back(fmt::format(
            "{:.20} {:.200}", group.data_types.substr(0, group.data_types.find(';')),
            is_page_ ? absl::StrReplaceAll(group.shapes, {{";", "; "}}) : group.shapes));
      grid.rows.push_back(std::move(row));
    }
  }

  void add_collectives() {
    Grid& grid = add("Collectives").grid = {{"Type", ">Count", ">Total", ">Data"}};
    for (const CollectiveGroup& group : details_.collective_types) {
      grid.rows.push_back({{group.type, std::to_string(group.count), show_time(group.total_ns),
                            group.bytes > 0 ? show_bytes(group.bytes) : ""},
                           std::nullopt,
                           {share_of(group.total_ns, details_.collective_types.front().total_ns)}});
    }
  }

  void add_gaps() {
    Grid& grid = add("Largest idle gaps").grid = {{">Length", ">At", "Cause", "Behind it", "Next"}};
    for (const Gap& gap : first_of(details_.gaps.largest, rows(3))) {
      const char* otherwise = gap.cause == GapCause::kLaunch ? "no single recorded call" : "";
      grid.rows.push_back({{show_time(gap.duration_ns()), offset(gap.span.start_ns),
                            std::string(kGapCauseNames[static_cast<size_t>(gap.cause)].view()),
                            gap.behind ? gap.behind->name : otherwise, gap.next},
                           Spot{rank_.rank, gap.span}});
    }
  }

  void add_memory() {
    const MemoryUse& memory = details_.memory;
    if (!memory.peak) return;
    Section& section = add("Memory");
    section.lines = {fmt::format("Peak: {} {} at {}", show_bytes(memory.peak->value),
                                 memory.allocated.empty() ? "in the process" : "allocated",
                                 offset(memory.peak->time_ns))};
    if (!is_page_) {
      for (const NamedBytes& each : first_of(memory.holders, 2)) {
        section.lines.back() += fmt::format("; {:.24} holds {}", each.name, show_bytes(each.bytes));
      }
      return;
    }
    LineChart chart;
    for (const auto& [name, readings] : {std::pair("Allocated", &memory.allocated),
                                         {"Reserved", &memory.reserved},
                                         {"Process", &memory.of_process}}) {
      if (readings->empty()) continue;
      chart.series.emplace_back(name);
      auto& points = chart.points.emplace_back();
      for (const Reading& each : *readings)
        points.emplace_back(each.time_ns - rank_.span.start_ns, each.value);
    }
    section.chart = std::move(chart);
    section.grid = {{"At the peak", "Held by", ">Size"}};
    for (const auto& [word, holders] :
         {std::pair("operator", &memory.holders), {"module", &memory.modules}}) {
      for (const NamedBytes& each : *holders)
        section.grid.rows.push_back({{word, each.name, show_bytes(each.bytes)}});
    }
  }

  void add_unanswered() {
    Grid& grid = add("Not recorded").grid = {{"To learn", "With msprof", "With a framework"}};
    for (const Unanswered& each : details_.unanswered) {
      grid.rows.push_back({{std::string(each.question), std::string(each.msprof_option),
                            std::string(each.framework_option)}});
    }
  }

  const RankReport& rank_;
  const RankDetails& details_;
  bool is_page_;
  Document& document_;
  std::string prefix_;
};

// Several instances of a server have the same ranks on other devices.
std::string label_of(const RankReport& rank, std::span<const RankReport> all) {
  const bool is_repeated = std::ranges::count_if(all, [&](const RankReport& other) {
                             return other.rank == rank.rank && other.run == rank.run;
                           }) > 1;
  return fmt::format("{}{}", rank.rank,
                     is_repeated ? fmt::format(" (device {})", rank.device) : "");
}

// Each run has a row, however many ranks come before it.
Section overview(std::span<const RankReport> ranks, Room room) {
  constexpr size_t kMaxRows = 256;
  const bool has_runs = !ranks.front().run.empty();
  const size_t most_of_a_run = room == Room::kPage ? kMaxRows : has_runs ? 2 : 4;
  Section section{"Where the time goes", {}, split_grid("Rank")};
  if (has_runs) section.grid.headings.insert(section.grid.headings.begin(), "Run");
  int64_t longest_ns = 0;
  for (const RankReport& rank : ranks) longest_ns = std::max(longest_ns, rank.split.total_ns());
  std::map<std::string_view, size_t> ranks_by_run;
  for (const RankReport& rank : ranks) {
    const size_t place = ranks_by_run[rank.run]++;
    if (place >= most_of_a_run || (place > 0 && section.grid.rows.size() >= kMaxRows)) continue;
    GridRow& row =
        section.grid.rows.emplace_back(split_row(label_of(rank, ranks), rank.split, longest_ns));
    if (has_runs) row.cells.insert(row.cells.begin(), rank.run);
  }
  if (has_runs) {
    section.lines = {fmt::format("{} with {} in all; --run and --ranks choose among them",
                                 counted(ranks_by_run.size(), "run"),
                                 counted(ranks.size(), "rank"))};
  } else if (ranks.size() > 1) {
    section.lines = {fmt::format(
        "{} ranks; --ranks chooses among them, and `npuprof cluster` compares them", ranks.size())};
  }
  std::vector<std::string_view> lacks;
  for (const Lack& lack : ranks.front().lacks) {
    if (lack.key != "tracks" && lack.key != "links") lacks.push_back(lack.description);
  }
  if (!lacks.empty())
    section.lines.push_back(fmt::format("This export cannot hold {}", fmt::join(lacks, "; ")));
  const auto is_part = [](const RankReport& rank) { return !rank.part.empty(); };
  if (const auto part = std::ranges::find_if(ranks, is_part); part != ranks.end()) {
    section.lines.push_back(
        fmt::format("This export is only a part of its recording ({})", part->part));
  }
  return section;
}

}  // namespace

Document report_document(std::span<const RankReport> ranks, Room room) {
  const RankReport& first = ranks.front();
  Document document{
      fmt::format("{}: {}{}, {}", first.path, first.chip.empty() ? "" : first.chip + ", ",
                  counted(first.kernels, "kernel"), counted(first.collectives, "collective")),
      {overview(ranks, room)}};
  for (const RankReport& rank : ranks) {
    if (!rank.details) continue;
    const std::string prefix = fmt::format(
        "{} {}: ", rank.run.empty() ? "Rank" : rank.run + ", rank", label_of(rank, ranks));
    RankWriter(rank, room, ranks.size() > 1 ? prefix : "", document).write();
    if (room == Room::kScreen) break;
  }
  return document;
}

}  // namespace npuprof::inline app
