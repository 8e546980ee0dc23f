#include "analyse/gate/samples.h"

#include <algorithm>

#include "analyse/answers/named_type.h"
#include "base/amounts.h"
#include "base/statistics.h"
#include "model/trace/coverage.h"
#include "model/trace/forms.h"

namespace npuprof::inline analyse {
namespace {

constexpr double kSameCountTolerance = 0.02, kLeastSharedKernels = 0.8;
constexpr double kWarmUpFactor = 1.25;
constexpr size_t kMinSteadySteps = 2;

std::vector<size_t> count_kinds(const Trace& trace) {
  std::vector<size_t> counts(trace.kinds.size());
  for (const Work& kernel : trace.kernels) ++counts[kernel.kind];
  return counts;
}

Series lengths_of(const Trace& trace, std::span<const TraceStep* const> steps) {
  Series series;
  std::vector<double> pauses_ns;
  for (const TraceStep* step : steps)
    series.values.push_back(static_cast<double>(step->split.total_ns()));
  for (const TraceStep& step : std::span(trace.periods()).first(trace.periods().size() - 1))
    pauses_ns.push_back(static_cast<double>(step.pause_ns));
  if (steps.back() == &trace.periods().back() && !pauses_ns.empty()) {
    series.values.back() += lower_median(pauses_ns);
    series.has_completed_last = true;
  }
  series.warm_up = count_warm_up(series.values);
  return series;
}

std::vector<double> times_of_type(const Trace& trace, std::span<const TraceStep* const> steps,
                                  const std::string& type) {
  const NamedType chosen(trace, type);
  std::vector<double> values;
  for (const TraceStep* step : steps) {
    int64_t ns = 0;
    for (const Work& kernel : starting_in(trace.kernels, step->span))
      ns += chosen.has(kernel) ? kernel.duration_ns() : 0;
    for (const CollectiveRun& run : starting_in(trace.collectives, step->span))
      ns += chosen.has(run) ? run.duration_ns() : 0;
    values.push_back(static_cast<double>(ns));
  }
  return values;
}

}  // namespace

StepWork::StepWork(const Trace& trace)
    : has_marks(trace.step_origin == StepOrigin::kMarked ||
                trace.step_origin == StepOrigin::kRecorded),
      is_loop(!trace.repetitions.empty()),
      steps(trace.periods().size()) {
  const std::vector<size_t> counts = count_kinds(trace);
  for (size_t kind = 0; kind < counts.size(); ++kind) {
    if (counts[kind] > 0)
      kernels[std::string(trace.strings.view(trace.kinds[kind].type))] +=
          share_of(counts[kind], steps);
  }
}

bool needs_totals(const StepWork& before, const StepWork& after) {
  const auto [fewer, more] = std::minmax(before.steps, after.steps);
  if ((before.has_marks && after.has_marks) || share_of(more - fewer, more) <= kSameCountTolerance)
    return false;
  double shared = 0, in_before = 0, in_after = 0;
  for (const auto& [type, count] : before.kernels) {
    in_before += count;
    if (const auto other = after.kernels.find(type); other != after.kernels.end())
      shared += std::min(count, other->second);
  }
  for (const auto& entry : after.kernels) in_after += entry.second;
  return before.is_loop || after.is_loop ||
         shared < kLeastSharedKernels * std::max(in_before, in_after);
}

size_t count_warm_up(std::span<const double> lengths_ns) {
  if (lengths_ns.size() <= kMinSteadySteps) return 0;
  const size_t most = std::min(lengths_ns.size() / 2, lengths_ns.size() - kMinSteadySteps);
  std::vector<double> later(lengths_ns.begin() + static_cast<ptrdiff_t>(most), lengths_ns.end());
  // One stall among many later steps does not make a slow first step usual.
  const double limit_ns = kWarmUpFactor * percentile(later, 80);
  size_t count = 0;
  while (count < most && lengths_ns[count] > limit_ns) ++count;
  return count;
}

RankSamples sample_rank(const Trace& trace, std::span<const Measure> measures) {
  RankSamples samples{trace.rank_or_device(), StepWork(trace), 0, {}};
  for (const KernelKind& kind : trace.kinds)
    samples.shapes_hash += std::hash<std::string>()(tidy_list(trace, kind.inputs.shapes));
  for (const StepPhase phase : {StepPhase::kNone, StepPhase::kPrefill, StepPhase::kDecode}) {
    std::vector<const TraceStep*> steps;
    for (const TraceStep& step : trace.periods()) {
      if (!step.is_partial && (phase == StepPhase::kNone || step.phase == phase))
        steps.push_back(&step);
    }
    if (steps.empty()) continue;
    const size_t warm_up =
        (samples.series[{phase, {Measure::kStep}}] = lengths_of(trace, steps)).warm_up;
    Series& computing = samples.series[{phase, {Measure::kComputing}}] = {{}, warm_up};
    for (const TraceStep* step : steps)
      computing.values.push_back(static_cast<double>(step->split.computing_ns));
    for (const Measure& measure : measures) {
      if (measure.kind == Measure::kOperator)
        samples.series[{phase, measure}] = {times_of_type(trace, steps, measure.type), warm_up};
    }
  }
  if (trace.memory.peak && std::ranges::count(measures, Measure::kMemory, &Measure::kind) > 0)
    samples.series[{StepPhase::kNone, {Measure::kMemory}}] = {{trace.memory.peak->value}};
  return samples;
}

}  // namespace npuprof::inline analyse
