#include "analyse/answers/model_tables.h"

#include <algorithm>
#include <map>

#include "base/amounts.h"
#include "base/say.h"
#include "base/statistics.h"
#include "model/trace/forms.h"
#include "model/trace/steps.h"

namespace npuprof::inline analyse {
namespace {

// The typical layer's times come from at most this many kernels, in the middle of the recording.
constexpr size_t kMaxKernelsSampled = 100'000;

Phrase word_for(auto phase_or_pass) { return say(name_of(phase_or_pass).view()); }

bool is_typical(const Trace& trace, const LayerRun& run) {
  return run.phase == trace.layers.front().phase;
}

}  // namespace

void add_split_fields(std::vector<Field>& fields) {
  fields.insert(fields.end(),
                {field("duration_us", "Time", Unit::kTime),
                 field("computing_us", "Computing", Unit::kTimeOfWhole),
                 field("exposed_communication_us", "Exposed communication", Unit::kTimeOfWhole),
                 field("idle_us", "Idle", Unit::kTimeOfWhole),
                 for_programs("communication_us", Unit::kTime)});
}

void add_split(const TimeSplit& split, double longest_ns, AnswerRow& row, double steps) {
  row.whole_ns = share_of(split.total_ns(), steps);
  row.values.emplace_back(row.whole_ns);
  for (const int64_t ns : {split.computing_ns, split.exposed_ns, split.idle_ns}) {
    row.values.emplace_back(share_of(ns, steps));
    row.bar.push_back(share_of(share_of(ns, steps), longest_ns));
  }
  row.values.emplace_back(share_of(split.communication_ns, steps));
}

AnswerTable step_table(const Trace& trace, size_t most) {
  AnswerTable table{{field("step", "Step"), field("phase", "Phase", Unit::kWord),
                     field("partial", "Partial", Unit::kFlag),
                     for_programs("inferred", Unit::kFlag), for_programs("start_ns", Unit::kMoment),
                     field("host_duration_us", "On the host", Unit::kTime),
                     field("before_first_kernel_us", "Before its first kernel", Unit::kTime)}};
  add_split_fields(table.fields);
  const std::span steps = std::span(trace.steps).first(std::min(trace.steps.size(), most));
  double longest_ns = 0;
  for (const TraceStep& step : steps)
    longest_ns = std::max(longest_ns, static_cast<double>(step.split.total_ns()));
  for (const TraceStep& step : steps) {
    const auto if_marked = [&](int64_t until_ns) {
      return step.host_end_ns == kNoTime
                 ? Value()
                 : Value(std::max<int64_t>(0, until_ns - step.host_start_ns));
    };
    AnswerRow row{{step.id, word_for(step.phase), step.is_partial,
                   step.is_inferred || trace.step_origin == StepOrigin::kInferred,
                   step.span.start_ns, if_marked(step.host_end_ns), if_marked(step.span.start_ns)},
                  Spot{trace.rank_or_device(), step.span}};
    add_split(step.split, longest_ns, row);
    table.rows.push_back(std::move(row));
  }
  return table;
}

AnswerTable phase_table(const Trace& trace) {
  AnswerTable table{
      {field("phase", "Phase", Unit::kWord), field("step_count", "Steps", Unit::kCount)}};
  add_split_fields(table.fields);
  double longest_ns = 0;
  for (const StepPhase phase : {StepPhase::kPrefill, StepPhase::kDecode}) {
    const std::vector<const TraceStep*> steps = comparable_steps(trace, phase);
    if (steps.empty()) continue;
    TimeSplit sum;
    for (const TraceStep* step : steps) sum += step->split;
    longest_ns = std::max(longest_ns, share_of(sum.total_ns(), steps.size()));
    AnswerRow row{{word_for(phase), steps.size()},
                  Spot{trace.rank_or_device(), steps.front()->span}};
    add_split(sum, longest_ns, row, static_cast<double>(steps.size()));
    table.rows.push_back(std::move(row));
  }
  return table;
}

AnswerTable layer_kind_table(const Trace& trace) {
  AnswerTable table{
      {field("layers", "Layers", Unit::kCount), field("kernels_each", "Kernels", Unit::kCount),
       field("backward_kernels_each", "Backward kernels", Unit::kCount),
       field("times_per_step", "Times in a step", Unit::kCount),
       for_programs("start_ns", Unit::kMoment), for_programs("duration_us", Unit::kTime)}};
  std::vector<const LayerRun*> forward, backward;
  for (const LayerRun& run : trace.layers) {
    // A later step's own layers are mostly the same ones, with other kernels for other shapes.
    if (!is_typical(trace, run) || step_at(trace.steps, run.span.start_ns) !=
                                       step_at(trace.steps, trace.layers.front().span.start_ns))
      break;
    (run.pass == TrainingPass::kBackward ? backward : forward).push_back(&run);
  }
  if (forward.empty()) std::swap(forward, backward);
  for (const LayerRun* run : forward) {
    // A layer's gradient may differ in the first layer, and then one fewer repeats exactly.
    const auto gradient = std::ranges::find_if(backward, [&](const LayerRun* other) {
      return other->layers + 1 >= run->layers && other->layers <= run->layers + 1;
    });
    table
        .add({run->layers, run->kernels_each,
              gradient == backward.end() ? Value() : Value((*gradient)->kernels_each),
              run->times_per_step, run->span.start_ns, run->span.end_ns - run->span.start_ns})
        .spot = {trace.rank_or_device(), run->span};
    if (gradient != backward.end()) backward.erase(gradient);
  }
  return table;
}

AnswerTable typical_layer_table(const Trace& trace, std::span<const Matches> fusible) {
  struct Position {
    std::vector<double> durations_ns;
    Row example = kNoRow;
    std::string_view pattern;
  };
  std::vector<std::vector<Position>> runs;
  runs.reserve(trace.layers.size());
  for (const LayerRun& run : trace.layers) runs.emplace_back(run.kernels_each);
  const auto position_of = [&](size_t row) {
    const KernelPlace& place = trace.places[row];
    return place.layer == KernelPlace::kNoLayer ? nullptr : &runs[place.run][place.position];
  };
  const size_t first =
      (trace.kernels.size() - std::min(trace.kernels.size(), kMaxKernelsSampled)) / 2;
  for (size_t row = first; row < trace.kernels.size() - first; ++row) {
    if (Position* position = position_of(row)) {
      position->durations_ns.push_back(static_cast<double>(trace.kernels[row].duration_ns()));
      if (position->example == kNoRow) position->example = static_cast<Row>(row);
    }
  }
  for (const Matches& matches : fusible) {
    for (const std::vector<Row>& rows : matches.places) {
      for (const Row row : rows) {
        if (Position* position = position_of(row)) position->pattern = matches.pattern->key;
      }
    }
  }
  AnswerTable table{{for_programs("layer_kind", Unit::kCount), field("phase", "Phase", Unit::kWord),
                     field("pass", "Pass", Unit::kWord), field("position", "No.", Unit::kCount),
                     field("type", "Type"), for_programs("name"),
                     field("p50_us", "Median", Unit::kTime), field("p10_us", "p10", Unit::kTime),
                     field("p90_us", "p90", Unit::kTime), for_programs("mean_us", Unit::kTime),
                     for_programs("stdev_us", Unit::kTime), for_programs("count", Unit::kCount),
                     field("pattern", "Could be fused as", Unit::kWord),
                     field("shapes", "Input shapes")}};
  for (size_t run = 0; run < runs.size(); ++run) {
    std::erase_if(runs[run], [](const Position& position) { return position.example == kNoRow; });
    double longest_ns = 0;
    for (Position& position : runs[run])
      longest_ns = std::max(longest_ns, percentile(position.durations_ns, 50));
    for (Position& position : runs[run]) {
      const Work& kernel = trace.kernels[position.example];
      std::vector<double>& ns = position.durations_ns;
      const double median_ns = percentile(ns, 50), share = share_of(median_ns, longest_ns);
      AnswerRow& row =
          table.add({run + 1, word_for(trace.layers[run].phase), word_for(trace.layers[run].pass),
                     trace.places[position.example].position + 1, trace.type_of(kernel),
                     trace.name_of(kernel), median_ns, percentile(ns, 10), percentile(ns, 90),
                     mean_of(ns), std::sqrt(variance_of(ns)), ns.size(), position.pattern,
                     tidy_list(trace, trace.kind_of(kernel).inputs.shapes)});
      row.spot = {trace.rank_or_device(), {kernel.start_ns, kernel.end_ns}};
      row.bar = position.pattern.empty() ? std::vector{share} : std::vector{0.0, share};
    }
  }
  return table;
}

AnswerTable outside_layers_table(const Trace& trace, size_t most) {
  struct Sum {
    StringId type;
    double kernels = 0, ns = 0;
    Interval longest{};
  };
  std::vector<Sum> sums;
  absl::flat_hash_map<StringId, size_t> rows;
  for (size_t row = 0; row < trace.kernels.size() && !trace.layers.empty(); ++row) {
    if (trace.places[row].layer != KernelPlace::kNoLayer) continue;
    const Work& kernel = trace.kernels[row];
    const auto [found, is_new] = rows.try_emplace(trace.kind_of(kernel).type, sums.size());
    Sum& sum = is_new ? sums.emplace_back(Sum{found->first}) : sums[found->second];
    ++sum.kernels;
    sum.ns += static_cast<double>(kernel.duration_ns());
    if (kernel.duration_ns() >= sum.longest.end_ns - sum.longest.start_ns)
      sum.longest = {kernel.start_ns, kernel.end_ns};
  }
  std::ranges::stable_sort(sums, std::greater(), &Sum::ns);
  AnswerTable table{{field("type", "Type"),
                     field("kernels_per_step", "Kernels in a step", Unit::kNumber),
                     field("us_per_step", "Time in a step", Unit::kTime)}};
  for (const Sum& sum : std::span(sums).first(std::min(sums.size(), most))) {
    AnswerRow& row =
        table.add({trace.strings.view(sum.type), share_of(sum.kernels, trace.steps.size()),
                   share_of(sum.ns, trace.steps.size())});
    row.spot = {trace.rank_or_device(), sum.longest};
    row.bar = {share_of(sum.ns, sums.front().ns)};
  }
  return table;
}

Column<LayerPass> list_layer_passes(const Trace& trace) {
  Column<LayerPass> passes;
  for (size_t row = 0; row < trace.kernels.size(); ++row) {
    const KernelPlace& place = trace.places[row];
    if (place.layer == KernelPlace::kNoLayer) continue;
    const Work& kernel = trace.kernels[row];
    if (place.position == 0 || passes.empty())
      passes.push_back({{kernel.start_ns, kernel.end_ns}, place});
    LayerPass& pass = passes.back();
    pass.span.end_ns = std::max(pass.span.end_ns, kernel.end_ns);
    ++pass.kernels;
    pass.computing_ns += kernel.duration_ns();
  }
  return passes;
}

}  // namespace npuprof::inline analyse
