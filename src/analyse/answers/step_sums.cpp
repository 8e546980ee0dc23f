#include "analyse/answers/step_sums.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "analyse/answers/host_context.h"
#include "base/timings.h"
#include "model/trace/coverage.h"
#include "model/trace/forms.h"
#include "model/trace/steps.h"

namespace npuprof::inline analyse {
namespace {

// Adds up the time of each name, one step at a time.
class StepSums {
 public:
  Row row_of(std::string_view name) {
    const StringId id = names_.intern(name);
    sums_.resize(names_.size());
    return static_cast<Row>(id);
  }
  void add(Row row, int64_t ns) {
    if (sums_[row].count_in_step++ == 0) touched_.push_back(row);
    sums_[row].in_step += static_cast<double>(ns);
  }
  void end_step() {
    for (const Row row : touched_) {
      Sum& sum = sums_[row];
      sum.total += sum.in_step;
      sum.squares += sum.in_step * sum.in_step;
      sum.count += std::exchange(sum.count_in_step, 0);
      sum.in_step = 0;
    }
    touched_.clear();
    ++steps_;
  }
  void store(TimesByName& times) const {
    const auto steps = static_cast<double>(steps_);
    times.reserve(sums_.size());
    for (Row row = 0; row < sums_.size(); ++row) {
      const Sum& sum = sums_[row];
      if (sum.count == 0) continue;
      const double variance =
          steps_ < 2 ? 0 : std::max(0.0, sum.squares - sum.total * sum.total / steps) / (steps - 1);
      times[std::string(names_.view(StringId{row}))] = {steps_, sum.total / steps, variance,
                                                        static_cast<double>(sum.count) / steps};
    }
  }

 private:
  struct Sum {
    double in_step = 0, total = 0, squares = 0;
    size_t count_in_step = 0, count = 0;
  };
  StringPool names_;
  Column<Sum> sums_;
  std::vector<Row> touched_;
  size_t steps_ = 0;
};

// Below "aten::linear" each backend has operators of its own, so the outermost of that kind is the
// one that both sides share.
StringId shared_operator(const Trace& trace, Row op) {
  constexpr int kDeepestNesting = 256;
  StringId name = trace.operators[op].name;
  for (int depth = 0; op != kNoRow && depth < kDeepestNesting;
       op = trace.operators[op].parent, ++depth) {
    const std::string_view text = trace.strings.view(trace.operators[op].name);
    if (text.starts_with("aten::") || text.starts_with("npu::")) name = trace.operators[op].name;
  }
  return name;
}

class Measurer {
 public:
  explicit Measurer(const Trace& trace)
      : trace_(trace),
        context_(trace),
        has_operators_(std::ranges::any_of(
            trace.kernels, [](const Work& kernel) { return kernel.op != kNoRow; })) {
    for (const KernelKind& kind : trace.kinds) {
      const std::string_view type = trace.strings.view(kind.type);
      const std::string shapes = tidy_list(trace, kind.inputs.shapes);
      const std::string shape =
          fmt::format("{} [{}] {}", type, shapes, tidy_list(trace, kind.inputs.data_types));
      rows_of_kinds_.emplace_back(sums(Aspect::kOperator).row_of(type),
                                  shapes.empty() ? kNoRow : sums(Aspect::kShape).row_of(shape));
    }
  }

  void add_step(const TraceStep& step, int64_t missing_pause_ns) {
    add(Aspect::kTotal, kComputingTotal, step.split.computing_ns);
    add(Aspect::kTotal, kExposedTotal, step.split.exposed_ns);
    add(Aspect::kTotal, kStepTotal, step.split.total_ns() + missing_pause_ns);
    add(Aspect::kTotal, kIdleTotal, step.split.idle_ns + missing_pause_ns);
    for (const Work& kernel : starting_in(trace_.kernels, step.span)) {
      const auto [type, shape] = rows_of_kinds_[kernel.kind];
      sums(Aspect::kOperator).add(type, kernel.duration_ns());
      if (shape != kNoRow) sums(Aspect::kShape).add(shape, kernel.duration_ns());
      add_counters(kernel);
      if (const Row module = context_.nodes_of(kernel)[HostContext::kModule]; module != kNoRow) {
        const auto [row, is_new] = rows_of_modules_.try_emplace(module);
        if (is_new) row->second = sums(Aspect::kModule).row_of(context_.path_of(module));
        sums(Aspect::kModule).add(row->second, kernel.duration_ns());
      }
      if (kernel.op != kNoRow) {
        add(Aspect::kFrameworkOperator, shared_operator(trace_, kernel.op), kernel.duration_ns());
      } else if (has_operators_) {
        add(Aspect::kFrameworkOperator, "(no operator)", kernel.duration_ns());
      }
    }
    for (const CollectiveRun& run : starting_in(trace_.collectives, step.span)) {
      // NCCL says AllReduce, and HCCL allReduce.
      std::string type(trace_.strings.view(run.type));
      if (!type.empty()) type[0] = absl::ascii_tolower(type[0]);
      add(Aspect::kCollective, type, run.duration_ns());
    }
    for (const HostSpan& call : starting_in(trace_.calls, on_host(step)))
      add(Aspect::kApi, call.name, call.end_ns - call.start_ns);
    for (StepSums& each : sums_) each.end_step();
  }

  void store(DiffSide& side) const {
    for (size_t aspect = 0; aspect < kAspects; ++aspect) sums_[aspect].store(side.times[aspect]);
  }

 private:
  StepSums& sums(Aspect aspect) { return sums_[static_cast<size_t>(aspect)]; }
  void add(Aspect aspect, const std::string& name, int64_t ns) {
    sums(aspect).add(sums(aspect).row_of(name), ns);
  }
  void add(Aspect aspect, StringId name, int64_t ns) {
    const auto [found, is_new] = rows_.try_emplace({aspect, name});
    if (is_new) found->second = sums(aspect).row_of(trace_.strings.view(name));
    sums(aspect).add(found->second, ns);
  }

  void add_counters(const Work& kernel) {
    for (size_t pipe = 0; pipe < kPipeNames.size(); ++pipe) {
      if (kernel.shares.parts[pipe] == 0) continue;
      const auto [row, is_new] = rows_of_pipes_.try_emplace({trace_.kind_of(kernel).type, pipe});
      if (is_new)
        row->second =
            sums(Aspect::kCounter)
                .row_of(fmt::format("{} {}", trace_.type_of(kernel), kPipeNames[pipe].view()));
      sums(Aspect::kCounter)
          .add(row->second, std::llround(static_cast<double>(kernel.duration_ns()) *
                                         kernel.shares.of(static_cast<Pipe>(pipe))));
    }
  }

  // Where the host's starts do not rise, only the device's times are left.
  Interval on_host(const TraceStep& step) const {
    const std::vector<TraceStep>& steps = trace_.periods();
    if (trace_.step_origin == StepOrigin::kNone && steps.size() == 1) return {INT64_MIN, INT64_MAX};
    const bool host_leads =
        steps.size() == 1 || steps.front().host_start_ns < steps.back().host_start_ns;
    const auto start_of = [&](const TraceStep& each) {
      return host_leads && each.host_start_ns != kNoTime ? each.host_start_ns : each.span.start_ns;
    };
    return {start_of(step), &step == &steps.back() ? step.span.end_ns : start_of((&step)[1])};
  }

  const Trace& trace_;
  HostContext context_;
  bool has_operators_;
  std::array<StepSums, kAspects> sums_;
  std::vector<std::pair<Row, Row>> rows_of_kinds_;
  absl::flat_hash_map<std::pair<Aspect, StringId>, Row> rows_;
  absl::flat_hash_map<Row, Row> rows_of_modules_;
  absl::flat_hash_map<std::pair<StringId, size_t>, Row> rows_of_pipes_;
};

}  // namespace

DiffSide measure_steps(const Trace& trace, std::string path, std::optional<StepPhase> phase) {
  const TimedPass pass("sum each step");
  const std::vector<const TraceStep*> all = comparable_steps(trace, phase);
  std::vector<double> lengths_ns;
  lengths_ns.reserve(all.size());
  for (const TraceStep* step : all)
    lengths_ns.push_back(static_cast<double>(step->split.total_ns()));
  const size_t warm_up = count_warm_up(lengths_ns);
  const std::span steps = std::span(all).subspan(warm_up);
  DiffSide side{std::move(path),
                trace.rank_or_device(),
                trace.is_gpu,
                StepWork(trace),
                steps.empty() ? StepPhase::kNone : steps.front()->phase,
                steps.size(),
                warm_up,
                trace.span.start_ns};
  if (trace.memory.peak) side.peak_bytes = trace.memory.peak->value;
  Measurer measurer(trace);
  // The last step lacks the pause that follows each of the others, so it gets their mean.
  int64_t pauses_ns = 0;
  for (const TraceStep* step : steps) {
    const bool is_last = step == &trace.periods().back() && steps.size() > 1;
    measurer.add_step(*step, is_last ? pauses_ns / (std::ssize(steps) - 1) : 0);
    pauses_ns += step->pause_ns;
  }
  measurer.store(side);
  return side;
}

}  // namespace npuprof::inline analyse
