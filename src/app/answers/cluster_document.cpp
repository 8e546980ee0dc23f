#include <algorithm>

#include "analyse/cluster/cluster.h"
#include "app/answers/documents.h"
#include "app/answers/forms.h"
#include "base/strings.h"

namespace npuprof::inline app {
namespace {

constexpr size_t kMaxCellsAcross = 64;

class ClusterWriter {
 public:
  ClusterWriter(const ClusterAnalysis& cluster, Room room)
      : cluster_(cluster),
        ranks_(cluster.gathered.ranks),
        is_page_(room == Room::kPage),
        step_ns_(usual_step_ns(ranks_)) {}

  Document write() const {
    const Matching& matching = cluster_.matching;
    Document document{
        fmt::format("{}; a step takes {}; {} of {} collective runs matched",
                    counted(ranks_.size(), "rank"), show_time(step_ns_), matching.matched_runs,
                    matching.matched_runs + matching.unmatched_runs),
        {faults(), times(), path()}};
    if (is_page_) document.sections.insert(document.sections.end(), {heat_map(), matrix()});
    return document;
  }

 private:
  Section faults() const {
    Section section{"Findings", {}, {{">In a step", ">Share", "What"}}};
    if (cluster_.faults.empty())
      section.lines = {ranks_.size() > 1 ? "No rank or link stands out"
                                         : "There is no other rank to compare with"};
    const RunSummary& gathered = cluster_.gathered;
    if (!gathered.absent_ranks.empty()) {
      section.lines.push_back(fmt::format("Not checked: the job's {} ({:.200})",
                                          counted(gathered.absent_ranks.size(), "absent rank"),
                                          show_ranks(gathered.absent_ranks)));
    }
    if (!gathered.other_runs.empty()) {
      section.lines.push_back(
          fmt::format("This is {}, the latest of {} runs; --run chooses another", gathered.run,
                      gathered.other_runs.size() + 1));
    }
    for (const Fault& fault : first_of(cluster_.faults, is_page_ ? kMaxFaults : 5)) {
      GridRow row{{show_time(fault.ns_per_step), show_share(share_of(fault.ns_per_step, step_ns_)),
                   fault.summary}};
      for (const Fault::Excess& each : first_of(fault.operators, 4)) {
        row.detail += fmt::format("{}{} +{}", row.detail.empty() ? "" : ", ", each.type,
                                  show_time(each.ns_per_step));
      }
      if (has_length(fault.worst_step)) row.spot = {fault.ranks.front(), fault.worst_step};
      if (const Interval gap = fault.longest_gap; has_length(gap)) {
        row.spot = {fault.ranks.front(), gap};
        row.detail =
            fmt::format("Its longest gap is {}; `npuprof report --ranks {}` names the host call",
                        show_time(gap.end_ns - gap.start_ns), fault.ranks.front());
      }
      section.grid.rows.push_back(std::move(row));
    }
    return section;
  }

  Section times() const {
    const size_t most = is_page_ ? 256 : 8;
    Column<Row> rows = select_rows(0, ranks_.size(), [](Row /*row*/) { return true; });
    const bool has_too_many = rows.size() > most;
    if (has_too_many) {
      std::ranges::stable_sort(rows, std::greater(),
                               [&](Row row) { return cluster_.matching.ranks[row].made_wait_ns; });
      rows.resize(most);
    }
    const bool has_bubbles =
        std::ranges::any_of(ranks_, [](const RankSummary& rank) { return rank.bubble_ns > 0; });
    Section section{
        has_too_many ? "The ranks that others waited for most" : "Ranks", {}, split_grid("Rank")};
    section.grid.headings.insert(section.grid.headings.end(), {">Waited", ">Clock"});
    if (has_bubbles) section.grid.headings.emplace_back(">Pipeline bubble");
    int64_t longest_ns = 0;
    for (const RankSummary& rank : ranks_) longest_ns = std::max(longest_ns, rank.split.total_ns());
    for (const Row row : rows) {
      const RankSummary& rank = ranks_[row];
      const RankClock& clock = cluster_.matching.clocks[row];
      GridRow& line = section.grid.rows.emplace_back(
          split_row(std::to_string(rank.rank), rank.split, longest_ns));
      line.cells.insert(
          line.cells.end(),
          {show_time(cluster_.matching.ranks[row].waited_ns),
           !clock.is_known ? "?" : (clock.ahead_ns > 0 ? "+" : "") + show_time(clock.ahead_ns)});
      if (has_bubbles)
        line.cells.push_back(show_share(share_of(rank.bubble_ns, rank.split.total_ns())));
    }
    return section;
  }

  Section path() const {
    Section section{
        "Critical path" + (cluster_.path.step.empty() ? "" : " of step " + cluster_.path.step),
        {},
        {{"On rank", ">Time", ">Computing", ">Communicating", ">Other"}}};
    const std::vector<PathShare> shares = shares_of(cluster_.path);
    for (const PathShare& share : first_of(shares, is_page_ ? 32 : 4)) {
      const int64_t other_ns =
          share.total_ns - share.communicating_ns - share.computing_ns.value_or(0);
      const auto bar = [&](int64_t ns) { return share_of(ns, shares.front().total_ns); };
      section.grid.rows.push_back(
          {{std::to_string(share.rank), show_time(share.total_ns),
            share.computing_ns ? show_time(*share.computing_ns) : "?",
            show_time(share.communicating_ns), show_time(other_ns)},
           Spot{share.rank, share.longest},
           {bar(share.computing_ns.value_or(0)), bar(share.communicating_ns), bar(other_ns)}});
    }
    return section;
  }

  // Of many ranks, neighbours share a row or a column, which shows the worst of them.
  size_t ranks_per_cell() const { return (ranks_.size() - 1) / kMaxCellsAcross + 1; }
  std::vector<std::string> rank_labels() const {
    std::vector<std::string> labels;
    for (size_t row = 0; row < ranks_.size(); row += ranks_per_cell())
      labels.push_back(std::to_string(ranks_[row].rank));
    return labels;
  }

  Section heat_map() const {
    HeatMap map{"step", "rank", "Computing and idle time in ms,", {}, rank_labels(), {}};
    for (const StepSummary& step : first_of(ranks_.front().steps, 32)) map.rows.push_back(step.id);
    map.values.assign(map.rows.size(), std::vector<std::optional<double>>(map.columns.size()));
    for (size_t row = 0; row < ranks_.size(); ++row) {
      for (size_t step = 0; step < std::min(map.rows.size(), ranks_[row].steps.size()); ++step) {
        const TimeSplit& split = ranks_[row].steps[step].split;
        std::optional<double>& value = map.values[step][row / ranks_per_cell()];
        value = std::max(value.value_or(0),
                         static_cast<double>(split.computing_ns + split.idle_ns) / 1e6);
      }
    }
    return {"Each rank's own time", {}, {}, std::move(map)};
  }

  Section matrix() const {
    Section section{"Communication matrix"};
    if (cluster_.links.empty())
      return {section.title,
              {"Links are recorded from level 1 on (--task-time=l1, or profiler_level=Level1)"}};
    HeatMap map{"source", "destination", "Bandwidth in GB/s,", rank_labels(), rank_labels(),
                {},       true};
    map.values.assign(map.rows.size(), std::vector<std::optional<double>>(map.columns.size()));
    const auto cell_of = [&](uint32_t rank) {
      return static_cast<size_t>(std::ranges::lower_bound(ranks_, rank, {}, &RankSummary::rank) -
                                 ranks_.begin()) /
             ranks_per_cell();
    };
    for (const Link& link : cluster_.links) {
      std::optional<double>& value = map.values[cell_of(link.source)][cell_of(link.destination)];
      value = std::min(value.value_or(INFINITY), link.bytes / link.ns);
    }
    section.chart = std::move(map);
    return section;
  }

  const ClusterAnalysis& cluster_;
  const std::vector<RankSummary>& ranks_;
  bool is_page_;
  double step_ns_;
};

}  // namespace

Document cluster_document(const ClusterAnalysis& cluster, Room room) {
  return ClusterWriter(cluster, room).write();
}

}  // namespace npuprof::inline app
