#include "analyse/answers/report.h"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <map>

#include "model/trace/steps.h"

namespace npuprof::inline analyse {
namespace {

constexpr size_t kMaxGroups = 20, kMaxGaps = 10, kMaxReadings = 400;
constexpr ptrdiff_t kMaxSteps = 200;

// The highest reading of each interval is kept, so that the peak survives.
Column<Reading> thinned(const Column<Reading>& readings) {
  const size_t stride = readings.size() / kMaxReadings + 1;
  Column<Reading> few;
  for (size_t row = 0; row < readings.size(); row += stride) {
    const auto part = std::span(readings).subspan(row, std::min(stride, readings.size() - row));
    few.push_back(std::ranges::max(part, {}, &Reading::value));
  }
  return few;
}

std::vector<CollectiveGroup> group_collectives(const Trace& trace) {
  std::map<StringId, CollectiveGroup> by_type;
  for (const CollectiveRun& run : trace.collectives) {
    CollectiveGroup& group = by_type[run.type];
    if (group.count++ == 0) group.type = trace.strings.view(run.type);
    group.total_ns += static_cast<double>(run.duration_ns());
    group.bytes += static_cast<double>(run.bytes);
  }
  std::vector<CollectiveGroup> groups;
  groups.reserve(by_type.size());
  for (auto& entry : by_type) groups.push_back(std::move(entry.second));
  std::ranges::stable_sort(groups, std::greater(), &CollectiveGroup::total_ns);
  groups.resize(std::min(groups.size(), kMaxGroups));
  return groups;
}

RankDetails details_of(const Trace& trace, Peaks given) {
  RankDetails details;
  details.steps.assign(trace.steps.begin(),
                       trace.steps.begin() + std::min(std::ssize(trace.steps), kMaxSteps));
  details.prefill_steps =
      static_cast<size_t>(std::ranges::count(trace.steps, StepPhase::kPrefill, &TraceStep::phase));
  std::vector<int64_t> lengths_ns;
  for (const TraceStep* step : comparable_steps(trace))
    lengths_ns.push_back(step->split.total_ns());
  std::ranges::sort(lengths_ns);
  if (!lengths_ns.empty()) details.median_step_ns = lengths_ns[lengths_ns.size() / 2];
  details.layers = trace.layers;
  details.peaks = peaks_of(trace, given);
  tbb::parallel_invoke(
      [&] {
        details.by_type = top_kernels(trace, GroupBy::kType, details.peaks, kMaxGroups);
        details.by_shape = top_kernels(trace, GroupBy::kShape, details.peaks, kMaxGroups);
      },
      [&] {
        if (trace.step_origin != StepOrigin::kRecorded) details.gaps = find_gaps(trace, kMaxGaps);
        details.diagnoses = diagnose(trace, details.gaps);
      });
  details.collective_types = group_collectives(trace);
  const MemoryUse& memory = trace.memory;
  details.memory = {thinned(memory.allocated),
                    thinned(memory.reserved),
                    thinned(memory.of_process),
                    memory.peak,
                    memory.holders,
                    memory.modules};
  details.unanswered = find_unanswered(trace);
  return details;
}

}  // namespace

RankReport report_rank(const Trace& trace, std::string path, bool with_details, Peaks given) {
  return {std::move(path),
          trace.is_gpu ? "GPU" : trace.chip,
          trace.rank_or_device(),
          trace.device,
          trace.span,
          trace.split,
          trace.kernels.size(),
          trace.collectives.size(),
          trace.steps.size(),
          trace.step_origin,
          with_details ? std::optional(details_of(trace, given)) : std::nullopt,
          trace.part,
          trace.lacks};
}

}  // namespace npuprof::inline analyse
