// Most answers are given per step, so this file divides every trace with work into steps. It uses
// the steps that were marked, if any. Otherwise it treats the kernels' types as a sequence of
// symbols and looks for the period with which they repeat (see repeats.h). If there is none, the
// whole recording is one step.
//
// The other steps are then compared with a median one. A first or last step with too few kernels is
// partial, and a step that computes for much longer is an inference server's prefill.
#include "model/trace/steps.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "model/trace/coverage.h"
#include "model/trace/repeats.h"

namespace npuprof::inline model {
namespace {

// These factors compare a step with the typical one; see tell_phases. A prefill step has about as
// many kernels, but computes for longer.
constexpr double kMaxPrefillKernelRatio = 1.5;
constexpr double kPrefillTimeRatio = 2, kPrefillTimeRatioWithOtherKernels = 1.1;

constexpr double kLeastShareOfWholeStep = 0.75;
constexpr size_t kShortestTurn = 16;

// The kernels of the busiest stream, since others interleave with it differently each time. But
// where other streams take a long turn, as those of a graph do, their kernels count too.
struct Sequence {
  Column<Row> rows;
  Column<uint32_t> symbols;  // Types, because a graph gives each layer's kernels other names.

  explicit Sequence(const Trace& trace) {
    absl::flat_hash_map<uint32_t, size_t> counts;
    for (const Work& kernel : trace.kernels) ++counts[kernel.stream];
    std::pair<size_t, uint32_t> busiest;
    for (const auto& [stream, count] : counts) busiest = std::max(busiest, {count, stream});
    rows.reserve(trace.kernels.size());
    size_t elsewhere = 0;
    for (Row row = 0; row <= trace.kernels.size(); ++row) {
      const bool is_end = row == trace.kernels.size();
      if (!is_end && trace.kernels[row].stream != busiest.second) {
        rows.push_back(row);
        ++elsewhere;
        continue;
      }
      if (elsewhere < kShortestTurn) rows.resize(rows.size() - elsewhere);
      elsewhere = 0;
      if (!is_end) rows.push_back(row);
    }
    symbols.reserve(rows.size());
    for (const Row row : rows) {
      symbols.push_back(static_cast<uint32_t>(trace.kind_of(trace.kernels[row]).type));
    }
  }

  size_t first_at(const Trace& trace, int64_t time_ns) const {
    const auto start_of = [&](Row row) { return trace.kernels[row].start_ns; };
    return static_cast<size_t>(std::ranges::lower_bound(rows, time_ns, {}, start_of) -
                               rows.begin());
  }
  Symbols in(const Trace& trace, const TraceStep& step) const {
    const size_t begin = first_at(trace, step.span.start_ns);
    return Symbols(symbols).subspan(begin, first_at(trace, step.span.end_ns) - begin);
  }
};

void infer_steps(const Sequence& sequence, Trace& trace) {
  Column<int64_t> pauses(sequence.rows.size());
  for (size_t index = 1; index < pauses.size(); ++index) {
    pauses[index] = trace.kernels[sequence.rows[index]].start_ns -
                    trace.kernels[sequence.rows[index - 1]].end_ns;
  }
  for (const size_t start : find_step_starts(sequence.symbols, pauses)) {
    const int64_t start_ns =
        start == 0 ? trace.span.start_ns : trace.kernels[sequence.rows[start]].start_ns;
    trace.steps.push_back({std::to_string(trace.steps.size() + 1), {start_ns, trace.span.end_ns}});
  }
  trace.step_origin = trace.steps.empty() ? StepOrigin::kNone : StepOrigin::kInferred;
  if (trace.steps.empty()) trace.steps.push_back({"", trace.span});
}

// Each step begins with its first work, and reaches to the next.
void fit_steps(Trace& trace) {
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
  for (size_t index = 1; index < trace.steps.size(); ++index) {
    trace.steps[index - 1].span.end_ns = trace.steps[index].span.start_ns;
  }
}

template <class Measure>
const TraceStep& median_step(const Trace& trace, Measure measure) {
  std::vector<const TraceStep*> steps;
  for (const TraceStep& step : trace.steps) {
    if (!step.is_partial) steps.push_back(&step);
  }
  std::ranges::stable_sort(steps, {}, [&](const TraceStep* step) { return measure(*step); });
  return *steps[steps.size() / 2];
}

void mark_partial_steps(const Sequence& sequence, Trace& trace) {
  const auto length = [&](const TraceStep& step) {
    return static_cast<double>(sequence.in(trace, step).size());
  };
  const double usual = length(median_step(trace, length));
  for (TraceStep* step : {&trace.steps.front(), &trace.steps.back()}) {
    step->is_partial = length(*step) < kLeastShareOfWholeStep * usual;
  }
}

// Prefill takes the same way through the model as decoding does, for many tokens at once. So it
// computes far longer, or somewhat longer and with another kernel in each layer.
void tell_phases(const Sequence& sequence, const TraceStep& typical, Trace& trace) {
  const Symbols usual = sequence.in(trace, typical);
  const absl::flat_hash_set<uint32_t> known(usual.begin(), usual.end());
  uint32_t layers = 0;
  for (const LayerRun& run : trace.layers) layers = std::max(layers, run.layers);
  if (layers == 0) return;
  std::vector<bool> is_prefill;
  for (const TraceStep& step : trace.steps) {
    const Symbols own = sequence.in(trace, step);
    const auto other_kernels =
        std::ranges::count_if(own, [&](uint32_t symbol) { return !known.contains(symbol); });
    const auto exceeds = [&](double factor) {
      return static_cast<double>(step.split.computing_ns) >
             factor * static_cast<double>(typical.split.computing_ns);
    };
    is_prefill.push_back(static_cast<double>(own.size()) <
                             kMaxPrefillKernelRatio * static_cast<double>(usual.size()) &&
                         (exceeds(kPrefillTimeRatio) ||
                          (exceeds(kPrefillTimeRatioWithOtherKernels) && other_kernels >= layers)));
  }
  if (std::ranges::find(is_prefill, true) == is_prefill.end()) return;
  for (size_t index = 0; index < is_prefill.size(); ++index) {
    trace.steps[index].phase = is_prefill[index] ? StepPhase::kPrefill : StepPhase::kDecode;
  }
}

void find_structure(const Sequence& sequence, Trace& trace) {
  mark_partial_steps(sequence, trace);
  const TraceStep& typical =
      median_step(trace, [](const TraceStep& step) { return step.split.computing_ns; });
  const std::span rows =
      std::span(sequence.rows).subspan(sequence.first_at(trace, typical.span.start_ns));
  for (const Repeat& repeat : find_layers(sequence.in(trace, typical))) {
    trace.layers.push_back({static_cast<uint32_t>(repeat.count),
                            static_cast<uint32_t>(repeat.period),
                            {trace.kernels[rows[repeat.begin]].start_ns,
                             trace.kernels[rows[repeat.begin + repeat.length() - 1]].end_ns}});
  }
  tell_phases(sequence, typical, trace);
}

}  // namespace

void complete_steps(Trace& trace) {
  Coverage busy;
  for_each_work(trace, [&](const Work& work) { busy.add(work.start_ns, work.end_ns); });
  if (busy.parts().empty()) return trace.steps.clear();
  trace.span = {busy.parts().front().start_ns, busy.parts().back().end_ns};
  const Sequence sequence(trace);
  trace.step_origin = StepOrigin::kMarked;
  fit_steps(trace);
  if (trace.steps.empty()) {
    infer_steps(sequence, trace);
    fit_steps(trace);
  }
  const Coverage computing = coverage_of(trace.kernels);
  const Coverage communication = coverage_of(trace.collectives);
  const auto split = [&](Interval span) -> TimeSplit {
    return {computing.within(span), busy.within(span) - computing.within(span),
            span.end_ns - span.start_ns - busy.within(span), communication.within(span)};
  };
  trace.split = split(trace.span);
  for (TraceStep& step : trace.steps) step.split = split(step.span);
  find_structure(sequence, trace);
}

std::vector<const TraceStep*> comparable_steps(const Trace& trace) {
  std::vector<const TraceStep*> steps;
  for (const TraceStep& step : trace.steps) {
    if (!step.is_partial && step.phase != StepPhase::kPrefill) steps.push_back(&step);
  }
  return steps;
}

}  // namespace npuprof::inline model
