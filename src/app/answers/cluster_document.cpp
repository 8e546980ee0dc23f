#include <algorithm>

#include "app/answers/cluster_tables.h"
#include "app/answers/forms.h"
#include "base/say.h"
#include "base/statistics.h"

namespace npuprof::inline app {
namespace {

constexpr size_t kMaxCellsAcross = 64, kMaxLanes = 32;
// Latency sets the time of a link that carries less than this, so its rate means nothing.
constexpr double kLeastBytesToRate = 64 << 10;

class ClusterWriter {
 public:
  ClusterWriter(const ClusterAnalysis& cluster, Room room, const Context& context)
      : cluster_(cluster),
        ranks_(cluster.gathered.ranks),
        room_(room),
        is_page_(room == Room::kPage),
        context_(context),
        step_ns_(usual_step_ns(ranks_)) {}

  Document write() const {
    const Matching& matching = cluster_.matching;
    Document document =
        new_document(say("{}; a step takes {}; {} of {} collective runs matched",
                         how_many(ranks_.size(), "{} ranks"), show_time(step_ns_),
                         matching.matched_runs, matching.matched_runs + matching.unmatched_runs),
                     room_, context_);
    document.verdict = verdict_of(cluster_);
    document.is_alarming = !cluster_.faults.empty();
    document.caveats = caveats_of(cluster_, context_);
    document.recorded_ns = ranks_.front().span.start_ns;
    document.terms = common_terms();
    document.terms.insert(
        document.terms.end(),
        {{say("Waited"), say("The time that a rank spent in collectives before the last of the "
                             "given ranks arrived.")},
         {say("Clock"), say("How far a rank's clock is ahead of the lowest rank's, by the ends of "
                            "their collectives.")},
         {say("Pipeline bubble"), say("The time in sends and receives while no kernel runs.")},
         {say("Critical path"),
          say("The chain of work, from rank to rank, that sets the length of a step.")}});
    document.sections = {faults(), times(), path()};
    if (!is_page_) return document;
    document.title = say("{}: {}", folder_of_all(), document.title);
    document.sections.insert(document.sections.end(), {heat_map(), waits(), pipeline(), matrix()});
    if (ranks_.size() > 1)
      document.sections.push_back(
          {say("Kernels across the ranks, in a step"), {}, kernels_across(ranks_)});
    return document;
  }

 private:
  std::string folder_of_all() const {
    std::filesystem::path folder = ranks_.front().path;
    for (const RankSummary& rank : ranks_) {
      while (folder.has_relative_path() && !(rank.path + '/').starts_with(folder.native() + '/'))
        folder = folder.parent_path();
    }
    return folder.empty() ? "." : folder;
  }

  Section faults() const {
    Section section{say("Findings"),
                    {},
                    {{field("cost_us_per_step", "In a step", Unit::kTime),
                      field("share", "Share", Unit::kShare), field("summary", "What")}}};
    for (const Fault& fault : first_of(cluster_.faults, is_page_ ? kMaxFaults : 5)) {
      AnswerRow& row = section.table.add(
          {fault.ns_per_step, std::min(1.0, share_of(fault.ns_per_step, step_ns_)), fault.summary});
      for (const Fault::Excess& each : first_of(fault.operators, 4))
        add_item(fmt::format("{} +{}", each.type, show_time(each.ns_per_step)), row.detail);
      row.spot = fault.evidence;
      if (has_length(fault.worst_step)) row.spot = {fault.ranks.front(), fault.worst_step};
      if (const Interval gap = fault.longest_gap; has_length(gap)) {
        row.spot = {fault.ranks.front(), gap};
        const std::string length = show_time(gap.end_ns - gap.start_ns);
        row.detail = context_.is_in_viewer
                         ? say("Its longest gap is {}; that rank's report names the cause", length)
                         : say("Its longest gap is {}; `npuprof report --ranks {}` names the cause",
                               length, fault.ranks.front());
      }
      if (!fault.advice.empty()) row.detail = fault.advice;
      if (row.spot && !fault.evidence) {
        if (!fault.compared_with.empty()) row.spot->peer = fault.compared_with.front();
        if (fault.kind == Fault::kSlowLink) row.spot->peer = fault.ranks.back();
      }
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
    Section section{has_too_many ? say("The ranks that others waited for most") : say("Ranks"),
                    {},
                    {{field("rank", "Rank", Unit::kCount)}}};
    std::vector<Field>& fields = section.table.fields;
    add_split_fields(fields);
    section.bar_parts = split_series();
    fields.insert(fields.end(), {field("waited_us", "Waited", Unit::kTime),
                                 field("clock_offset_us", "Clock", Unit::kTimeChange),
                                 field("pipeline_bubble_share", "Pipeline bubble", Unit::kShare)});
    int64_t longest_ns = 0;
    for (const RankSummary& rank : ranks_) longest_ns = std::max(longest_ns, rank.split.total_ns());
    for (const Row row : rows) {
      const RankSummary& rank = ranks_[row];
      const RankClock& clock = cluster_.matching.clocks[row];
      AnswerRow& line =
          section.table.rows.emplace_back(AnswerRow{{rank.rank}, Spot{rank.rank, rank.span}});
      add_split(rank.split, static_cast<double>(longest_ns), line);
      line.values.insert(
          line.values.end(),
          {cluster_.matching.ranks[row].waited_ns, clock.is_known ? Value(clock.ahead_ns) : Value(),
           rank.bubble_ns > 0 ? Value(share_of(rank.bubble_ns, rank.split.total_ns())) : Value()});
    }
    return section;
  }

  Section path() const {
    Section section{
        cluster_.path.step.empty() ? say("Critical path")
                                   : say("Critical path of step {}", cluster_.path.step),
        {},
        {{field("rank", "On rank", Unit::kCount), field("duration_us", "Time", Unit::kTime),
          field("computing_us", "Computing", Unit::kTime),
          field("communicating_us", "Communicating", Unit::kTime),
          field("other_us", "Other", Unit::kTime)}}};
    if (!cluster_.gathered.absent_ranks.empty())
      section.lines = {say("Waiting for an absent rank counts as communicating here.")};
    section.bar_parts = {say("Computing"), say("Communicating"), say("Other")};
    const std::vector<PathShare> shares = shares_of(cluster_.path);
    for (const PathShare& share : first_of(shares, is_page_ ? 32 : 4)) {
      const int64_t other_ns =
          share.total_ns - share.communicating_ns - share.computing_ns.value_or(0);
      const auto bar = [&](int64_t ns) { return share_of(ns, shares.front().total_ns); };
      AnswerRow& row = section.table.add(
          {share.rank, share.total_ns, share.computing_ns, share.communicating_ns, other_ns});
      row.spot = {share.rank, share.longest};
      row.bar = {bar(share.computing_ns.value_or(0)), bar(share.communicating_ns), bar(other_ns)};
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
  static void keep_worse(const HeatMap::Cell& offered, std::optional<HeatMap::Cell>& cell) {
    if (!cell || offered.worse_by > cell->worse_by) cell = offered;
  }

  // Pipeline stages differ by design, so a rank is set against those of its own role.
  Section heat_map() const {
    HeatMap map{say("Computing and idle time in ms, by step (down) and rank (across). Colour shows "
                    "how far a rank is above the usual one of its role."),
                {},
                rank_labels(),
                {}};
    const auto own_ms = [](const StepSummary& step) {
      return static_cast<double>(step.split.computing_ns + step.split.idle_ns) / 1e6;
    };
    const std::vector<uint64_t> roles = roles_of(ranks_);
    for (const StepSummary& first : first_of(ranks_.front().steps, 32)) {
      const size_t step = map.rows.size();
      map.rows.push_back(first.id);
      auto& cells = map.cells.emplace_back(map.columns.size());
      std::map<uint64_t, std::vector<double>> by_role;
      for (size_t row = 0; row < ranks_.size(); ++row) {
        if (step < ranks_[row].steps.size())
          by_role[roles[row]].push_back(own_ms(ranks_[row].steps[step]));
      }
      for (auto& entry : by_role) entry.second = {lower_median(entry.second)};
      for (size_t row = 0; row < ranks_.size(); ++row) {
        const RankSummary& rank = ranks_[row];
        if (step >= rank.steps.size()) continue;
        const double ms = own_ms(rank.steps[step]);
        keep_worse({ms, share_of(ms, by_role[roles[row]].front()) - 1,
                    Spot{rank.rank, rank.steps[step].span}},
                   cells[row / ranks_per_cell()]);
      }
    }
    return {say("Each rank's own time"), {}, {}, std::move(map)};
  }

  // A lane for each of the largest groups on each rank. The waiting is split by the peer.
  Section waits() const {
    BlockChart chart{wait_series()};
    for (const RankSummary& rank : ranks_) {
      for (const GroupTime& group :
           first_of(rank.groups, std::max<size_t>(1, kMaxLanes / ranks_.size()))) {
        if (chart.lanes.size() == kMaxLanes) break;
        chart.lanes.emplace_back(say("Rank {}, group {:.7}", rank.rank, label_of(group)));
        double until_ns = 0;
        const auto add = [&](int64_t ns, size_t series, std::string label,
                             std::optional<Spot> spot = {}) {
          const double start_ns = std::exchange(until_ns, until_ns + static_cast<double>(ns));
          if (ns > 0)
            chart.blocks.push_back(
                {start_ns, until_ns, chart.lanes.size() - 1, series, std::move(label), spot});
        };
        add(group.split_ns - group.waited_ns, 0, "");
        for (const PeerSum& peer : group.peers) {
          const auto peer_rank = peer.rank == kNoPlace ? std::nullopt : std::optional(peer.rank);
          add(peer.waited_ns, 1, describe_peer(group, peer).in(context_.language),
              Spot{rank.rank, peer.worst, peer_rank});
        }
        add(group.split_ns - static_cast<int64_t>(until_ns), 1, "");
        add(group.total_ns - group.split_ns, 2, "");
      }
    }
    if (chart.blocks.empty()) return {};
    return {.title = say("Waiting and transfer, by group and peer"),
            .table = peers_of(ranks_),
            .chart = std::move(chart),
            .folds_table = true};
  }

  Section pipeline() const {
    BlockChart chart{{say("forward"), say("sends and receives"), say("Other"), say("backward")}};
    int64_t origin_ns = INT64_MAX;
    const auto on_one_clock = [&](size_t row, int64_t ns) {
      return ns - cluster_.matching.clocks[row].ahead_ns;
    };
    const size_t stride = (ranks_.size() - 1) / kMaxLanes + 1;
    for (size_t row = 0; row < ranks_.size(); row += stride) {
      if (!ranks_[row].stage_blocks.empty())
        origin_ns =
            std::min(origin_ns, on_one_clock(row, ranks_[row].stage_blocks.front().span.start_ns));
    }
    for (size_t row = 0; row < ranks_.size(); row += stride) {
      const RankSummary& rank = ranks_[row];
      if (rank.stage_blocks.empty()) continue;
      chart.lanes.push_back(say("Rank {}", rank.rank));
      for (const StageBlock& block : rank.stage_blocks) {
        chart.blocks.push_back(
            {static_cast<double>(on_one_clock(row, block.span.start_ns) - origin_ns),
             static_cast<double>(on_one_clock(row, block.span.end_ns) - origin_ns),
             chart.lanes.size() - 1, static_cast<size_t>(block.kind), "",
             Spot{rank.rank, block.span}});
      }
    }
    if (chart.blocks.empty()) return {};
    return {say("The pipeline in the first step"), {}, {}, std::move(chart)};
  }

  Section matrix() const {
    if (cluster_.links.empty()) return {};
    HeatMap map{say("Bandwidth in GB/s, by source (down) and destination (across). Colour shows "
                    "how far a link is below links that carry as much. A dot marks one that "
                    "carried too little to rate."),
                rank_labels(),
                rank_labels(),
                {}};
    map.cells.assign(map.rows.size(),
                     std::vector<std::optional<HeatMap::Cell>>(map.columns.size()));
    const auto cell_of = [&](uint32_t rank) {
      return static_cast<size_t>(std::ranges::lower_bound(ranks_, rank, {}, &RankSummary::rank) -
                                 ranks_.begin()) /
             ranks_per_cell();
    };
    for (const Link& link : cluster_.links) {
      keep_worse(link.bytes < kLeastBytesToRate
                     ? HeatMap::Cell{std::nullopt, -1}
                     : HeatMap::Cell{link.bytes / link.ns, 1 - link.usual_ns / link.ns},
                 map.cells[cell_of(link.source)][cell_of(link.destination)]);
    }
    return {say("Communication matrix"), {}, {}, std::move(map)};
  }

  const ClusterAnalysis& cluster_;
  const std::vector<RankSummary>& ranks_;
  Room room_;
  bool is_page_;
  const Context& context_;
  double step_ns_;
};

}  // namespace

Document cluster_document(const ClusterAnalysis& cluster, Room room, const Context& context) {
  return ClusterWriter(cluster, room, context).write();
}

}  // namespace npuprof::inline app
