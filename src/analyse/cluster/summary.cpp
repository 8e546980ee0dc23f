#include "analyse/cluster/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analyse/cluster/typical.h"
#include "base/amounts.h"
#include "model/trace/coverage.h"
#include "model/trace/names.h"
#include "model/trace/steps.h"

namespace npuprof::inline analyse {
namespace {

constexpr size_t kMaxKernelTypes = 256;

uint32_t hash_of(std::string_view text) {
  return static_cast<uint32_t>(std::hash<std::string_view>()(text));
}

std::vector<TypeTime> time_by_type(const Trace& trace) {
  std::vector<TypeTime> of_kinds(trace.kinds.size());
  for (const Work& kernel : trace.kernels) {
    ++of_kinds[kernel.kind].count;
    of_kinds[kernel.kind].ns += static_cast<double>(kernel.duration_ns());
  }
  std::map<std::string_view, TypeTime> by_type;
  for (size_t kind = 0; kind < of_kinds.size(); ++kind) {
    TypeTime& time = by_type[trace.strings.view(trace.kinds[kind].type)];
    time.count += of_kinds[kind].count;
    time.ns += of_kinds[kind].ns;
  }
  std::vector<TypeTime> times;
  for (const auto& [type, time] : by_type) {
    if (time.count > 0) times.push_back({std::string(type), time.count, time.ns});
  }
  std::ranges::stable_sort(times, std::greater(), &TypeTime::ns);
  times.resize(std::min(times.size(), kMaxKernelTypes));
  return times;
}

// Without steps, the counts depend on when the recording began, so only the types are left.
uint64_t role_of(const Trace& trace) {
  const bool has_steps =
      trace.step_origin == StepOrigin::kMarked || trace.step_origin == StepOrigin::kRecorded;
  std::map<uint64_t, size_t> votes;
  for (const TraceStep* step : comparable_steps(trace)) {
    std::map<uint32_t, uint64_t> counts;
    for (const CollectiveRun& run : starting_in(trace.collectives, step->span))
      ++counts[hash_of(trace.strings.view(run.type))];
    uint64_t role = 0;
    for (const auto& [type, count] : counts) role += type * (has_steps ? count : 1);
    ++votes[role];
  }
  return votes.empty() ? 0 : winner_of(votes);
}

void add_lanes(const Trace& trace, RankSummary& summary) {
  const Coverage computing = coverage_of(trace.kernels);
  if (!summary.steps.empty())
    summary.computed_before_steps_ns = computing.before(summary.steps.front().span.start_ns);
  Coverage exchanging;
  absl::flat_hash_map<std::tuple<StringId, bool, uint32_t, uint32_t>, size_t> rows;
  absl::flat_hash_map<StringId, std::pair<bool, bool>> types;  // Point to point; sizes may differ.
  for (const CollectiveRun& run : trace.collectives) {
    const std::string_view type = trace.strings.view(run.type);
    if (!types.contains(run.type))
      types[run.type] = {is_point_to_point(type), mentions(type, "toall")};
    const auto [is_exchange, varies] = types[run.type];
    // A fused kernel's collectives are recorded inside it, with their group.
    if (run.is_kernel && &run != &trace.collectives.back() && (&run)[1].end_ns <= run.end_ns &&
        !(&run)[1].is_kernel)
      continue;
    const auto [low, high] = run.peer_place == kNoPlace
                                 ? std::pair(kNoPlace, kNoPlace)
                                 : std::minmax({run.own_place, run.peer_place});
    const auto [found, is_new] =
        rows.try_emplace({run.group, is_exchange, low, high}, summary.lanes.size());
    if (is_new) {
      const std::string pair = low == kNoPlace ? "" : fmt::format(" {}-{}", low, high);
      summary.lanes.push_back({std::string(trace.strings.view(run.group)) + pair, is_exchange, {}});
    }
    const bool has_size = run.bytes > 0 && !varies && !is_exchange;
    summary.lanes[found->second].runs.push_back(
        {run.start_ns, run.end_ns, computing.before(run.start_ns), computing.before(run.end_ns),
         is_exchange ? 0 : hash_of(type),
         static_cast<uint16_t>(has_size ? run.bytes % 65521 + 1 : 0),
         static_cast<uint16_t>(computing.within({run.end_ns - 1, run.end_ns}) == 0)});
    // NCCL's SendRecv also carries every all-to-all, so it shows no bubble.
    if (is_exchange && !trace.is_gpu) exchanging.add(run.start_ns, run.end_ns);
  }
  summary.bubble_ns = exchanging.total_ns();
  for (const Interval& part : exchanging.parts()) summary.bubble_ns -= computing.within(part);
}

// Kernels between two sends or receives make one block for each pass.
std::vector<StageBlock> stage_blocks_of(const Trace& trace, const RankSummary& summary) {
  constexpr size_t kMaxBlocks = 512;
  std::vector<StageBlock> blocks;
  if (summary.steps.empty() || summary.bubble_ns == 0) return blocks;
  const Interval step =
      summary.has_kernels ? summary.steps.front().span : Interval{INT64_MIN, INT64_MAX};
  for_each_work(trace, [&](const auto& work) {
    if (!step.contains(work.start_ns) || blocks.size() == kMaxBlocks) return;
    StageBlock::Kind kind = StageBlock::kExchange;
    if constexpr (std::is_same_v<decltype(work), const CollectiveRun&>) {
      if (!is_point_to_point(trace.strings.view(work.type))) return;
    } else {
      const TrainingPass pass = trace.places[&work - trace.kernels.data()].pass;
      const bool goes_on = pass == TrainingPass::kNone && !blocks.empty() &&
                           blocks.back().kind != StageBlock::kExchange;
      kind = goes_on                            ? blocks.back().kind
             : pass == TrainingPass::kBackward  ? StageBlock::kBackward
             : pass == TrainingPass::kOptimizer ? StageBlock::kOther
                                                : StageBlock::kForward;
    }
    if (blocks.empty() || blocks.back().kind != kind)
      blocks.push_back({{work.start_ns, work.end_ns}, kind});
    blocks.back().span.end_ns = std::max(blocks.back().span.end_ns, work.end_ns);
  });
  return blocks;
}

Interval longest_gap_of(const Trace& trace) {
  Interval longest{};
  int64_t until_ns = trace.span.start_ns;
  for_each_work(trace, [&](const Work& work) {
    if (work.start_ns - until_ns > longest.end_ns - longest.start_ns)
      longest = {until_ns, work.start_ns};
    until_ns = std::max(until_ns, work.end_ns);
  });
  return longest;
}

std::vector<LinkSummary> sum_links(const RankAnalysis& analysis) {
  std::map<std::tuple<StringId, StringId, uint32_t, uint32_t>, LinkSummary> by_link;
  const auto word = [&](StringId id) { return std::string(analysis.strings.view(id)); };
  for (const LinkRecord& record : analysis.links) {
    if (!analysis.strings.view(record.key.name).ends_with("-total")) continue;
    const auto [entry, is_new] =
        by_link.try_emplace({record.key.group, record.key.name, record.source, record.destination});
    LinkSummary& link = entry->second;
    if (is_new)
      link = {word(record.key.group), word(record.key.name), word(record.medium), record.source,
              record.destination};
    link.bytes += record.mb * 1e6;
    link.ns += record.ms * 1e6;
  }
  std::vector<LinkSummary> links;
  links.reserve(by_link.size());
  for (auto& entry : by_link) links.push_back(std::move(entry.second));
  return links;
}

}  // namespace

RankSummary summarise_rank(const Trace& trace, const RankAnalysis& analysis, std::string path) {
  RankSummary summary{
      std::move(path), trace.host_name,        trace.host_uid, trace.rank_or_device(),
      trace.device,    !trace.kernels.empty(), trace.span,     trace.split};
  for (const TraceStep& step : trace.steps) {
    if (!step.is_partial) summary.steps.push_back({step.id, step.span, step.split});
  }
  summary.kernel_types = time_by_type(trace);
  summary.role = role_of(trace);
  if (summary.has_kernels) summary.longest_gap = longest_gap_of(trace);
  add_lanes(trace, summary);
  summary.links = sum_links(analysis);
  summary.groups = sum_groups(trace);
  summary.has_communicating_kernels =
      std::ranges::count(trace.collectives, true, &CollectiveRun::is_kernel) > 0;
  summary.stage_blocks = stage_blocks_of(trace, summary);
  return summary;
}

double steps_in(const RankSummary& rank) {
  double in_steps_ns = 0;
  for (const StepSummary& step : rank.steps)
    in_steps_ns += static_cast<double>(step.split.computing_ns);
  const double step_ns = share_of(in_steps_ns, rank.steps.size());
  return step_ns > 0 ? std::max(1.0, static_cast<double>(rank.split.computing_ns) / step_ns) : 1;
}

}  // namespace npuprof::inline analyse
