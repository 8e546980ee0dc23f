// Most answers are given per step, so this file divides every trace with work into steps. It uses
// the steps that were marked, if any. For other work, each replay of a graph is a step. Without
// replays it treats the kernels' types as a sequence of symbols, and looks for the period with
// which they repeat (see repeats.h). If there is none, the whole recording is one step.
#include "model/trace/steps.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <bit>

#include "base/statistics.h"
#include "base/strings.h"
#include "model/trace/coverage.h"
#include "model/trace/kernel_class.h"
#include "model/trace/structure.h"

namespace npuprof::inline model {
namespace {

// A period of at most this many kernels is one operator's, and its loop is a benchmark.
constexpr size_t kMaxKernelsOfLoop = 3;
// Work outside the marked steps makes steps of its own if it has this share of a step's kernels.
constexpr double kLeastShareOfStep = 0.5;
// Marks may cover only a part of each step. What follows the last one is then no further step,
// unless it is this many times as long as what lies between two marks.
constexpr double kUsualHoleMargin = 1.5;

class StepFinder {
 public:
  StepFinder(const Trace& trace, const KernelSequence& sequence)
      : trace_(trace), sequence_(sequence) {}

  // Returns when each step within the span starts. The first starts with the span.
  std::vector<int64_t> starts_in(Interval span) const {
    const size_t begin = sequence_.first_at(span.start_ns), end = sequence_.first_at(span.end_ns);
    std::vector<size_t> indices = cut_at_replays(span, begin, end);
    if (indices.empty()) indices = cut_at_period(begin, end);
    std::vector<int64_t> starts_ns = {span.start_ns};
    for (const size_t index : indices) {
      if (index > begin && index < end && sequence_.kernel(index).start_ns > starts_ns.back())
        starts_ns.push_back(sequence_.kernel(index).start_ns);
    }
    return starts_ns;
  }

 private:
  int64_t pause_before(size_t index) const {
    return index == 0 ? 0 : sequence_.kernel(index).start_ns - sequence_.kernel(index - 1).end_ns;
  }

  // A kernel without a name is known by its task id, or else by its rough duration.
  uint32_t symbol_at(size_t index) const {
    const Work& kernel = sequence_.kernel(index);
    const KernelKind& kind = trace_.kind_of(kernel);
    if (kind.role != KernelRole::kUnnamed) return sequence_.symbols[index];
    if (kind.name != kind.type) return static_cast<uint32_t>(kind.name);
    return UINT32_MAX - std::bit_width(static_cast<uint64_t>(kernel.duration_ns())) / 2;
  }

  std::vector<size_t> cut_at_period(size_t begin, size_t end) const {
    auto symbols = unset_column<uint32_t>(end - begin);
    auto pauses_ns = unset_column<int64_t>(end - begin);
    tbb::parallel_for(begin, end, [&](size_t index) {
      symbols[index - begin] = symbol_at(index);
      pauses_ns[index - begin] = index > begin ? pause_before(index) : 0;
    });
    std::vector<size_t> starts = find_step_starts(symbols, pauses_ns);
    for (size_t& start : starts) start += begin;
    return starts;
  }

  // Piecewise graphs leave attention out, and so need a replay for each layer.
  bool are_pieces(std::span<const std::pair<size_t, size_t>> replays) const {
    size_t with_attention = 0;
    for (size_t next = 1; next < replays.size(); ++next) {
      for (size_t index = replays[next - 1].second; index < replays[next].first; ++index) {
        if (class_of_kernel(trace_.type_of(sequence_.kernel(index))) != KernelClass::kAttention)
          continue;
        ++with_attention;
        break;
      }
    }
    return 2 * with_attention >= replays.size() && with_attention > 1;
  }

  std::vector<size_t> cut_at_replays(Interval span, size_t begin, size_t end) const {
    std::vector<std::pair<size_t, size_t>> replays;
    for (const Interval replay : starting_in(trace_.replays, span)) {
      const size_t first = std::max(sequence_.first_at(replay.start_ns),
                                    replays.empty() ? begin : replays.back().second);
      replays.emplace_back(first, std::clamp(sequence_.first_at(replay.end_ns), first, end));
    }
    if (replays.empty() || are_pieces(replays)) return {};
    std::vector<size_t> starts = {begin};
    size_t eager = begin;
    // Eager kernels around a replay prepare its inputs or sample from its results. If there are
    // about as many as in the graph, they are steps of their own, such as a prefill.
    const auto cut_eager = [&](size_t until, size_t kernels_of_graph) {
      if (2 * (until - eager) < kernels_of_graph) return false;
      starts.push_back(eager);
      std::ranges::copy(cut_at_period(eager, until), std::back_inserter(starts));
      return true;
    };
    for (const auto& [first, last] : replays) {
      size_t start = first;
      if (!cut_eager(first, last - first)) {
        for (size_t index = eager; index < first; ++index) {
          if (eager == begin || first == end || pause_before(index) > pause_before(start))
            start = index;
          if (eager == begin) break;
        }
      }
      starts.push_back(start);
      eager = last;
    }
    cut_eager(end, replays.back().second - replays.back().first + 1);
    return starts;
  }

  const Trace& trace_;
  const KernelSequence& sequence_;
};

// Each step begins with its first work. One without any is dropped.
void snap_to_work(Trace& trace) {
  std::erase_if(trace.steps, [&](TraceStep& step) {
    const Interval inclusive{step.span.start_ns, step.span.end_ns + 1};
    const Work* first = nullptr;
    const auto consider = [&](const auto& found) {
      if (!found.empty() && (first == nullptr || found.front().start_ns < first->start_ns)) {
        first = &found.front();
      }
    };
    consider(starting_in(trace.kernels, inclusive));
    consider(starting_in(trace.collectives, inclusive));
    if (first == nullptr) return true;
    step.span = {first->start_ns, std::min(step.span.end_ns, trace.span.end_ns)};
    if (step.host_start_ns == kNoTime) step.host_start_ns = first->launch_ns;
    return false;
  });
}

void infer_steps(const StepFinder& finder, Trace& trace) {
  const std::vector<int64_t> starts_ns = finder.starts_in(trace.span);
  for (const int64_t start_ns : starts_ns)
    trace.steps.push_back({std::to_string(trace.steps.size() + 1), {start_ns, trace.span.end_ns}});
  trace.step_origin = starts_ns.size() > 1 ? StepOrigin::kInferred : StepOrigin::kNone;
  if (starts_ns.size() == 1) trace.steps.front().id.clear();
}

// The steps after the last mark go on counting, and those before the first count up to it. Where
// there is no free number, an id such as "3+1" says which step it follows.
std::string added_id(const std::vector<TraceStep>& marked, size_t before, size_t index,
                     size_t count) {
  const std::string& neighbour = marked[before == 0 ? 0 : before - 1].id;
  const std::optional<uint64_t> number = parse_number<uint32_t>(neighbour);
  if (number && before == marked.size()) return std::to_string(*number + index + 1);
  if (number && before == 0 && *number >= count) return std::to_string(*number - count + index);
  return before == 0 ? fmt::format("{}-{}", neighbour, count - index)
                     : fmt::format("{}+{}", neighbour, index + 1);
}

// A server marks its eager steps, but not the replays of a graph; or the reverse.
void add_unmarked_steps(const StepFinder& finder, const KernelSequence& sequence, Trace& trace) {
  const std::vector<TraceStep> marked = std::exchange(trace.steps, {});
  const auto hole_before = [&](size_t index) -> Interval {
    return {index == 0 ? trace.span.start_ns : marked[index - 1].span.end_ns,
            index == marked.size() ? trace.span.end_ns : marked[index].span.start_ns};
  };
  const auto kernels_in = [&](Interval span) {
    return static_cast<double>(sequence.in(span).size());
  };
  std::vector<double> in_steps, in_holes = {0};
  for (size_t index = 0; index < marked.size(); ++index) {
    in_steps.push_back(kernels_in(marked[index].span));
    if (index > 0) in_holes.push_back(kernels_in(hole_before(index)));
  }
  const double least = std::max(1.0, kLeastShareOfStep * lower_median(in_steps));
  const double usual_hole = percentile(in_holes, 75);
  for (size_t index = 0; index <= marked.size(); ++index) {
    const Interval hole = hole_before(index);
    const bool is_outside = index == 0 || index == marked.size();
    const double kernels = kernels_in(hole);
    if ((kernels >= least && !starting_in(trace.replays, hole).empty()) ||
        (is_outside && kernels >= least + kUsualHoleMargin * usual_hole)) {
      const std::vector<int64_t> starts_ns = finder.starts_in(hole);
      for (size_t place = 0; place < starts_ns.size(); ++place) {
        trace.steps.push_back({.id = added_id(marked, index, place, starts_ns.size()),
                               .span = {starts_ns[place], hole.end_ns},
                               .is_inferred = true});
      }
      trace.differs_from_vendor = true;
    }
    if (index < marked.size()) trace.steps.push_back(marked[index]);
  }
}

bool is_a_loop(const KernelSequence& sequence, const Trace& trace) {
  return trace.step_origin == StepOrigin::kInferred && trace.collectives.empty() &&
         trace.replays.empty() && sequence.size() < (kMaxKernelsOfLoop + 1) * trace.steps.size();
}

}  // namespace

void complete_steps(Trace& trace) {
  const bool was_loop = !trace.repetitions.empty();
  if (was_loop) trace.steps = std::exchange(trace.repetitions, {});
  trace.layers.clear();
  Coverage all, computing;
  std::optional<KernelSequence> found;
  tbb::parallel_invoke([&] { found.emplace(trace); },
                       [&] {
                         if (trace.collectives.empty()) return;
                         all.reserve(trace.kernels.size() + trace.collectives.size());
                         for_each_work(
                             trace, [&](const Work& work) { all.add(work.start_ns, work.end_ns); });
                       },
                       [&] { computing = coverage_of(trace.kernels); },
                       [&] { trace.places.assign(trace.kernels.size(), {}); });
  const Coverage& busy = trace.collectives.empty() ? computing : all;
  if (busy.parts().empty()) return trace.steps.clear();
  trace.span = {busy.parts().front().start_ns, busy.parts().back().end_ns};
  const KernelSequence& sequence = found.value();
  const StepFinder finder(trace, sequence);
  trace.step_origin = StepOrigin::kMarked;
  snap_to_work(trace);
  if (trace.steps.empty()) {
    infer_steps(finder, trace);
  } else if (trace.is_for_answers && !was_loop) {
    add_unmarked_steps(finder, sequence, trace);
  }
  snap_to_work(trace);
  for (size_t index = 1; index < trace.steps.size(); ++index)
    trace.steps[index - 1].span.end_ns = trace.steps[index].span.start_ns;

  const Coverage communication = coverage_of(trace.collectives);
  const auto split = [&](Interval span) -> TimeSplit {
    return {computing.within(span), busy.within(span) - computing.within(span),
            span.end_ns - span.start_ns - busy.within(span), communication.within(span)};
  };
  trace.split = split(trace.span);
  for (TraceStep& step : trace.steps) {
    step.split = split(step.span);
    const std::span parts = starting_in(busy.parts(), step.span);
    step.pause_ns =
        parts.empty() ? 0 : std::max<int64_t>(0, step.span.end_ns - parts.back().end_ns);
  }
  if (!was_loop && !is_a_loop(sequence, trace)) return find_structure(sequence, trace);
  trace.repetitions = std::move(trace.steps);
  trace.steps = {{.span = trace.span,
                  .host_start_ns = trace.repetitions.front().host_start_ns,
                  .split = trace.split}};
  trace.step_origin = StepOrigin::kNone;
}

std::vector<const TraceStep*> comparable_steps(const Trace& trace, std::optional<StepPhase> phase) {
  std::vector<const TraceStep*> steps;
  for (const TraceStep& step : trace.periods()) {
    if (!step.is_partial && (phase ? step.phase == *phase : step.phase != StepPhase::kPrefill))
      steps.push_back(&step);
  }
  return steps;
}

const TraceStep* step_at(std::span<const TraceStep> steps, int64_t time_ns) {
  const auto later = std::ranges::upper_bound(
      steps, time_ns, {}, [](const TraceStep& step) { return step.span.start_ns; });
  return later == steps.begin() || time_ns > later[-1].span.end_ns ? nullptr : &later[-1];
}

Interval before_first_work(const Trace& trace) {
  const int64_t first_ns = trace.span.start_ns;
  if (trace.steps.empty() || trace.steps.front().host_end_ns == kNoTime)
    return {first_ns, first_ns};
  return {std::min(trace.steps.front().host_start_ns, first_ns), first_ns};
}

}  // namespace npuprof::inline model
