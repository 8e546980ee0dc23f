// Steps are compared with a median one. A first or last step with too few kernels is partial. A
// step that computes for much longer is an inference server's prefill, unless the job trains.
//
// Layers are blocks of kernels that follow themselves exactly (see repeats.h). Other things repeat
// too, such as an optimizer's work for each parameter, or three convolutions of a small network. So
// a block counts only if it multiplies matrices, and if such blocks are much of the step.
#include "model/trace/structure.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "model/trace/coverage.h"
#include "model/trace/kernel_class.h"
#include "model/trace/names.h"
#include "model/trace/steps.h"

namespace npuprof::inline model {
namespace {

// These factors compare a step with the typical one. A prefill step has about as many kernels, but
// computes for longer.
constexpr double kMaxPrefillKernelRatio = 1.5;
constexpr double kPrefillTimeRatio = 2, kPrefillTimeRatioWithOtherKernels = 1.1;
constexpr double kLeastShareOfWholeStep = 0.75;

constexpr double kLeastShareInLayers = 0.4;  // Of a step's kernels, or of their time.
constexpr size_t kMinTypesInLayer = 3, kMaxLayerRuns = 32, kMaxStepsSearched = 8;

template <class Measure>
const TraceStep& median_step(const Trace& trace, Measure measure) {
  std::vector<const TraceStep*> steps;
  for (const TraceStep& step : trace.steps) {
    if (!step.is_partial) steps.push_back(&step);
  }
  std::ranges::stable_sort(steps, {}, [&](const TraceStep* step) { return measure(*step); });
  return *steps[steps.size() / 2];
}

// Older releases of PyTorch have no range of the engine around autograd's nodes. A node is then
// known by a name such as "ReluBackward1", and by the sequence number that a user's own range
// lacks.
bool is_of_autograd(const OperatorSpan& op, std::string_view name) {
  return name.starts_with("autograd::engine") || name.starts_with("torch::autograd::") ||
         (op.sequence != kNoPlace &&
          name.substr(0, name.find_last_not_of("0123456789") + 1).ends_with("Backward"));
}

TrainingPass pass_of_operator(const OperatorSpan& op, std::string_view name) {
  if (is_of_autograd(op, name)) return TrainingPass::kBackward;
  return name.starts_with("Optimizer.") ? TrainingPass::kOptimizer : TrainingPass::kNone;
}

class StructureFinder {
 public:
  StructureFinder(const KernelSequence& sequence, Trace& trace)
      : sequence_(sequence), trace_(trace) {
    absl::flat_hash_map<StringId, std::pair<bool, TrainingPass>> by_type;
    for (const KernelKind& kind : trace.kinds) {
      const auto [known, is_new] = by_type.try_emplace(kind.type);
      const std::string_view type = trace.strings.view(kind.type);
      if (is_new) known->second = {is_heavy(class_of_kernel(type)), pass_of_kernel(type)};
      if (known->second.first) heavy_types_.insert(static_cast<uint32_t>(kind.type));
      // A graph's scopes tell its gradients, whatever their type.
      const bool is_in_gradients = mentions(trace.strings.view(kind.name), "gradients/");
      passes_of_kinds_.push_back(is_in_gradients ? TrainingPass::kBackward : known->second.second);
    }
  }

  void find() {
    mark_partial_steps();
    mark_passes();
    const TraceStep& typical =
        median_step(trace_, [](const TraceStep& step) { return step.split.computing_ns; });
    add_layers_of(typical);
    tell_phases(typical);
    for (LayerRun& run : trace_.layers) run.phase = typical.phase;
    size_t searched = 0;
    for (const TraceStep& step : trace_.steps) {
      if (mark_layers(step) > 0 || step.is_partial || &step == &typical) continue;
      // Other shapes bring other kernels, as in a prefill.
      if (++searched <= kMaxStepsSearched && add_layers_of(step)) mark_layers(step);
    }
  }

 private:
  void mark_partial_steps() {
    const auto length = [&](const TraceStep& step) {
      return static_cast<double>(sequence_.in(step.span).size());
    };
    const double usual = length(median_step(trace_, length));
    for (TraceStep* step : {&trace_.steps.front(), &trace_.steps.back()})
      step->is_partial = length(*step) < kLeastShareOfWholeStep * usual;
  }

  // Autograd has a thread for each device, on which it also adds up gradients between its nodes. It
  // may be made to use the program's own thread, which is the one with the optimizer or the steps.
  void claim_threads_of_autograd(std::vector<TrainingPass>& of_operators) const {
    absl::flat_hash_set<uint32_t> of_autograd, of_program;
    for (size_t row = 0; row < of_operators.size(); ++row) {
      const OperatorSpan& op = trace_.operators[row];
      if (op.parent != kNoRow) continue;
      if (of_operators[row] == TrainingPass::kBackward) of_autograd.insert(op.thread);
      if (of_operators[row] == TrainingPass::kOptimizer || op.kind == SpanKind::kStep)
        of_program.insert(op.thread);
    }
    if (of_program.empty()) return;
    for (const uint32_t thread : of_program) of_autograd.erase(thread);
    for (size_t row = 0; row < of_operators.size(); ++row) {
      if (of_operators[row] == TrainingPass::kNone &&
          of_autograd.contains(trace_.operators[row].thread))
        of_operators[row] = TrainingPass::kBackward;
    }
  }

  void mark_passes() {
    std::vector<TrainingPass> of_operators;
    of_operators.reserve(trace_.operators.size());
    for (const OperatorSpan& op : trace_.operators) {
      const TrainingPass outer =
          op.parent == kNoRow ? TrainingPass::kNone : of_operators[op.parent];
      of_operators.push_back(outer != TrainingPass::kNone
                                 ? outer
                                 : pass_of_operator(op, trace_.strings.view(op.name)));
    }
    claim_threads_of_autograd(of_operators);
    for (size_t row = 0; row < trace_.kernels.size(); ++row) {
      const Work& kernel = trace_.kernels[row];
      TrainingPass& pass = trace_.places[row].pass;
      if (kernel.op != kNoRow) pass = of_operators[kernel.op];
      if (pass == TrainingPass::kNone) pass = passes_of_kinds_[kernel.kind];
      trace_.is_training |= pass != TrainingPass::kNone;
    }
    if (std::ranges::count(of_operators, TrainingPass::kBackward) == 0) return;
    TrainingPass before = TrainingPass::kNone;
    for (size_t first = 0, end = 0; first < trace_.places.size(); first = ++end) {
      const auto pass_at = [&](size_t row) {
        return row < trace_.places.size() ? trace_.places[row].pass : TrainingPass::kForward;
      };
      while (pass_at(end) == TrainingPass::kNone) ++end;
      // What runs between autograd and the optimizer finishes the gradients: it clips them, or
      // copies them out of their buckets. Any other operator's kernel is of the forward pass.
      const bool finishes_gradients =
          before == TrainingPass::kBackward && pass_at(end) == TrainingPass::kOptimizer;
      for (size_t row = first; row < end; ++row) {
        if (trace_.kernels[row].op != kNoRow)
          trace_.places[row].pass =
              finishes_gradients ? TrainingPass::kBackward : TrainingPass::kForward;
      }
      before = pass_at(end);
    }
  }

  bool can_be_layer(Symbols block) const {
    const absl::flat_hash_set<uint32_t> types(block.begin(), block.end());
    const auto is_heavy_type = [&](uint32_t type) { return heavy_types_.contains(type); };
    return types.size() >= kMinTypesInLayer && block.size() < KernelPlace::kNoLayer &&
           (heavy_types_.empty() || std::ranges::any_of(block, is_heavy_type));
  }

  TrainingPass pass_of_block(size_t first, size_t length) const {
    if (!trace_.is_training) return TrainingPass::kNone;
    const auto is_backward = [&](Row row) {
      return trace_.places[row].pass == TrainingPass::kBackward;
    };
    return std::ranges::any_of(std::span(sequence_.rows).subspan(first, length), is_backward)
               ? TrainingPass::kBackward
               : TrainingPass::kForward;
  }

  // Returns whether the step has layers.
  bool add_layers_of(const TraceStep& step) {
    const size_t begin = sequence_.first_at(step.span.start_ns), earlier = blocks_.size();
    const Symbols symbols = sequence_.in(step.span);
    std::array<uint32_t, 4> layers_so_far{};  // Indexed by TrainingPass.
    for (const Repeat& repeat : find_layers(symbols)) {
      const Symbols block = symbols.subspan(repeat.begin, repeat.period);
      const auto is_same = [&](Symbols other) { return std::ranges::is_permutation(block, other); };
      if (!can_be_layer(block) || blocks_.size() == kMaxLayerRuns ||
          repeat.count >= KernelPlace::kNoLayer / kMaxLayerRuns ||
          std::ranges::any_of(std::span(blocks_).subspan(earlier), is_same)) {
        continue;
      }
      const size_t first = begin + repeat.begin;
      const TrainingPass pass = pass_of_block(first, repeat.period);
      const auto layers = static_cast<uint32_t>(repeat.count);
      blocks_.push_back(block);
      trace_.layers.push_back(
          {layers,
           static_cast<uint32_t>(repeat.period),
           {sequence_.kernel(first).start_ns, sequence_.kernel(first + repeat.length() - 1).end_ns},
           pass,
           step.phase,
           layers_so_far[static_cast<size_t>(pass)]});
      layers_so_far[static_cast<size_t>(pass)] += layers;
    }
    // The backward pass goes from the last layer to the first.
    for (LayerRun& run : std::span(trace_.layers).subspan(earlier)) {
      if (run.pass != TrainingPass::kBackward) continue;
      run.first_layer = layers_so_far[static_cast<size_t>(run.pass)] - run.first_layer - run.layers;
    }
    if (are_much_of(step, earlier)) return true;
    blocks_.resize(earlier);
    trace_.layers.resize(earlier);
    return false;
  }

  // It also counts how often the step goes through the layers.
  bool are_much_of(const TraceStep& step, size_t first_run) {
    std::vector<uint32_t> counts(blocks_.size());
    double kernels = 0, ns = 0;
    visit_blocks(step, first_run, [&](size_t run, size_t first, uint32_t /*in_a_row*/) {
      ++counts[run];
      for (size_t index = first; index < first + blocks_[run].size(); ++index) {
        ++kernels;
        ns += static_cast<double>(sequence_.kernel(index).duration_ns());
      }
    });
    for (size_t run = first_run; run < blocks_.size(); ++run) {
      const uint32_t layers = trace_.layers[run].layers;
      trace_.layers[run].times_per_step = std::max(1U, (counts[run] + layers / 2) / layers);
    }
    return kernels > 0 &&
           (kernels >= kLeastShareInLayers * static_cast<double>(sequence_.in(step.span).size()) ||
            ns >= kLeastShareInLayers * static_cast<double>(step.split.computing_ns));
  }

  // `visit` gets the run, the block's first kernel, and how many such blocks came right before it.
  template <class Visit>
  void visit_blocks(const TraceStep& step, size_t first_run, Visit visit) const {
    const size_t begin = sequence_.first_at(step.span.start_ns);
    const Symbols symbols = sequence_.in(step.span);
    size_t last_run = SIZE_MAX;
    uint32_t in_a_row = 0;
    for (size_t at = 0; at < symbols.size() && first_run < blocks_.size();) {
      const auto is_here = [&](Symbols block) {
        return at + block.size() <= symbols.size() &&
               std::ranges::equal(block, symbols.subspan(at, block.size()));
      };
      const auto run =
          static_cast<size_t>(std::find_if(blocks_.begin() + static_cast<ptrdiff_t>(first_run),
                                           blocks_.end(), is_here) -
                              blocks_.begin());
      in_a_row = std::exchange(last_run, run) == run ? in_a_row + 1 : 0;
      if (run < blocks_.size()) visit(run, begin + at, in_a_row);
      at += run < blocks_.size() ? blocks_[run].size() : 1;
    }
  }

  // Returns how many layers it marked.
  size_t mark_layers(const TraceStep& step) {
    size_t marked = 0;
    visit_blocks(step, 0, [&](size_t index, size_t first, uint32_t in_a_row) {
      const LayerRun& run = trace_.layers[index];
      const uint32_t turn = in_a_row % run.layers;
      const uint32_t layer =
          run.first_layer + (run.pass == TrainingPass::kBackward ? run.layers - 1 - turn : turn);
      for (uint32_t position = 0; position < run.kernels_each; ++position) {
        trace_.places[sequence_.rows[first + position]] = {static_cast<uint16_t>(layer),
                                                           static_cast<uint16_t>(position),
                                                           static_cast<uint8_t>(index), run.pass};
      }
      ++marked;
    });
    return marked;
  }

  bool is_replayed(const TraceStep& step) const {
    return !starting_in(trace_.replays, step.span).empty();
  }

  // Prefill takes the same way through the model as decoding does, for many tokens at once. So it
  // computes far longer, or somewhat longer and with another kernel in each layer.
  void tell_phases(const TraceStep& typical) {
    uint32_t layers = 0;
    for (const LayerRun& run : trace_.layers) layers = std::max(layers, run.layers);
    if (trace_.is_training || (layers == 0 && !is_replayed(typical))) return;
    const Symbols usual = sequence_.in(typical.span);
    const absl::flat_hash_set<uint32_t> known(usual.begin(), usual.end());
    const auto is_prefill = [&](const TraceStep& step) {
      const double ratio = static_cast<double>(step.split.computing_ns) /
                           static_cast<double>(std::max<int64_t>(1, typical.split.computing_ns));
      const Symbols own = sequence_.in(step.span);
      const auto is_other = [&](uint32_t symbol) { return !known.contains(symbol); };
      return ratio > kPrefillTimeRatioWithOtherKernels &&
             static_cast<double>(own.size()) <
                 kMaxPrefillKernelRatio * static_cast<double>(usual.size()) &&
             (ratio > kPrefillTimeRatio ||
              std::ranges::count_if(own, is_other) >= std::max(layers, 1U));
    };
    if (std::ranges::none_of(trace_.steps, is_prefill)) return;
    for (TraceStep& step : trace_.steps)
      step.phase = is_prefill(step) ? StepPhase::kPrefill : StepPhase::kDecode;
  }

  const KernelSequence& sequence_;
  Trace& trace_;
  absl::flat_hash_set<uint32_t> heavy_types_;
  std::vector<TrainingPass> passes_of_kinds_;
  std::vector<Symbols> blocks_;  // Indexed like Trace::layers.
};

}  // namespace

void find_structure(const KernelSequence& sequence, Trace& trace) {
  for (TraceStep& step : trace.steps) {
    step.phase = StepPhase::kNone;
    step.is_partial = false;
  }
  StructureFinder(sequence, trace).find();
}

}  // namespace npuprof::inline model
