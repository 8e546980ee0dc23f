#include "analyse/answers/step_sums.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "analyse/answers/kernel_cost.h"
#include "base/distinct.h"
#include "model/trace/coverage.h"
#include "model/trace/steps.h"

namespace npuprof::inline analyse {
namespace {

// Adds up the time of each name, one step at a time.
class StepSums {
 public:
  Row row_of(const std::string& name) {
    const Row row = names_.add(name);
    sums_.resize(names_.values().size());
    return row;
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
  void store(std::map<std::string, PerStep>& times) const {
    const auto steps = static_cast<double>(steps_);
    for (Row row = 0; row < sums_.size(); ++row) {
      const Sum& sum = sums_[row];
      if (sum.count == 0) continue;
      const double variance =
          steps_ < 2 ? 0 : std::max(0.0, sum.squares - sum.total * sum.total / steps) / (steps - 1);
      times[names_[row]] = {steps_, sum.total / steps, variance,
                            static_cast<double>(sum.count) / steps};
    }
  }

 private:
  struct Sum {
    double in_step = 0, total = 0, squares = 0;
    size_t count_in_step = 0, count = 0;
  };
  Distinct<std::string> names_;
  std::vector<Sum> sums_;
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
      : trace_(trace), has_operators_(std::ranges::any_of(trace.kernels, [](const Work& kernel) {
          return kernel.op != kNoRow;
        })) {
    for (const KernelKind& kind : trace.kinds) {
      const std::string type(trace.strings.view(kind.type));
      const std::string_view shapes = tidy_list(trace, kind.inputs.shapes);
      const std::string shape =
          fmt::format("{} [{}] {}", type, shapes, tidy_list(trace, kind.inputs.data_types));
      rows_of_kinds_.emplace_back(sums(Aspect::kOperator).row_of(type),
                                  shapes.empty() ? kNoRow : sums(Aspect::kShape).row_of(shape));
    }
  }

  void add_step(const TraceStep& step, bool counts_length) {
    add(Aspect::kTotal, kComputingTotal, step.split.computing_ns);
    add(Aspect::kTotal, "exposed communication", step.split.exposed_ns);
    if (counts_length) {
      lengths_.add(lengths_.row_of(kStepTotal), step.split.total_ns());
      lengths_.add(lengths_.row_of("idle"), step.split.idle_ns);
      lengths_.end_step();
    }
    for (const Work& kernel : starting_in(trace_.kernels, step.span)) {
      const auto [type, shape] = rows_of_kinds_[kernel.kind];
      sums(Aspect::kOperator).add(type, kernel.duration_ns());
      if (shape != kNoRow) sums(Aspect::kShape).add(shape, kernel.duration_ns());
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
    lengths_.store(side.times.front());
  }

 private:
  StepSums& sums(Aspect aspect) { return sums_[static_cast<size_t>(aspect)]; }
  void add(Aspect aspect, const std::string& name, int64_t ns) {
    sums(aspect).add(sums(aspect).row_of(name), ns);
  }
  void add(Aspect aspect, StringId name, int64_t ns) {
    const auto [found, is_new] = rows_.try_emplace({aspect, name});
    if (is_new) found->second = sums(aspect).row_of(std::string(trace_.strings.view(name)));
    sums(aspect).add(found->second, ns);
  }

  // A graph's launches are older than all of its steps, and then only the device's times are left.
  Interval on_host(const TraceStep& step) const {
    if (trace_.step_origin == StepOrigin::kNone) return {INT64_MIN, INT64_MAX};
    const bool host_leads = trace_.steps.size() == 1 ||
                            trace_.steps.front().host_start_ns < trace_.steps.back().host_start_ns;
    const auto start_of = [&](const TraceStep& each) {
      return host_leads && each.host_start_ns != kNoTime ? each.host_start_ns : each.span.start_ns;
    };
    return {start_of(step),
            &step == &trace_.steps.back() ? step.span.end_ns : start_of((&step)[1])};
  }

  const Trace& trace_;
  bool has_operators_;
  std::array<StepSums, kAspects> sums_;
  StepSums lengths_;
  std::vector<std::pair<Row, Row>> rows_of_kinds_;
  absl::flat_hash_map<std::pair<Aspect, StringId>, Row> rows_;
};

}  // namespace

DiffSide measure_steps(const Trace& trace, std::string path) {
  const std::vector<const TraceStep*> steps = comparable_steps(trace);
  DiffSide side{std::move(path), trace.rank_or_device(),
                trace.is_gpu,    trace.step_origin != StepOrigin::kNone,
                steps.size(),    {}};
  Measurer measurer(trace);
  // The last step lacks the pause that follows each of the others.
  for (const TraceStep* step : steps)
    measurer.add_step(*step, steps.size() == 1 || step != &trace.steps.back());
  measurer.store(side);
  return side;
}

}  // namespace npuprof::inline analyse
