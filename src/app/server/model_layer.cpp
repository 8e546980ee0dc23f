#include "app/server/model_layer.h"

#include <array>

#include "analyse/answers/model_tables.h"
#include "base/say.h"
#include "model/trace/forms.h"

namespace npuprof::inline app::server {
namespace {

enum ModelTrack : uint8_t { kStepTrack, kPhaseTrack, kLayerTrack };

// Steps may be inferred, and then no other layer has them.
EventSource step_source(const Trace& trace) {
  const auto names = std::make_shared<StringPool>();
  std::vector<Text> name_of_step;
  name_of_step.reserve(trace.steps.size());
  for (const TraceStep& step : trace.steps)
    name_of_step.push_back((*names)[names->intern("Step " + step.id)]);
  return source_of(trace.steps.size(), [&trace, names, name_of_step](Row row, EventSink& sink) {
    const TraceStep& step = trace.steps[row];
    const int64_t duration_ns = step.span.end_ns - step.span.start_ns;
    const std::array<Argument, 3> arguments = {
        {{to_say("Computing (us)"), Duration{step.split.computing_ns}},
         {to_say("Exposed communication (us)"), Duration{step.split.exposed_ns}},
         {to_say("Idle (us)"), Duration{step.split.idle_ns}}}};
    sink.slice({kStepTrack, name_of_step[row], step.span.start_ns, duration_ns, arguments});
    if (step.phase != StepPhase::kNone)
      sink.slice({kPhaseTrack, name_of(step.phase), step.span.start_ns, duration_ns});
  });
}

// A slice for each stretch of kernels that belong to one part of a training step.
EventSource pass_source(const Trace& trace) {
  const auto passes = std::make_shared<std::vector<std::pair<TrainingPass, Interval>>>();
  for (size_t row = 0; row < trace.places.size(); ++row) {
    const TrainingPass pass = trace.places[row].pass;
    const Work& kernel = trace.kernels[row];
    if (pass == TrainingPass::kNone) continue;
    if (passes->empty() || passes->back().first != pass)
      passes->push_back({pass, {kernel.start_ns, kernel.end_ns}});
    passes->back().second.end_ns = std::max(passes->back().second.end_ns, kernel.end_ns);
  }
  return source_of(passes->size(), [passes](Row row, EventSink& sink) {
    const auto& [pass, span] = (*passes)[row];
    sink.slice({kPhaseTrack, name_of(pass), span.start_ns, span.end_ns - span.start_ns});
  });
}

EventSource layer_source(const Trace& trace) {
  const auto passes = std::make_shared<Column<LayerPass>>(list_layer_passes(trace));
  const auto names = std::make_shared<StringPool>();
  std::vector<Text> name_of_layer;
  for (const LayerPass& pass : *passes) {
    while (name_of_layer.size() <= pass.place.layer)
      name_of_layer.push_back(
          (*names)[names->intern(fmt::format("Layer {}", name_of_layer.size()))]);
  }
  return source_of(passes->size(), [passes, names, name_of_layer](Row row, EventSink& sink) {
    const LayerPass& pass = (*passes)[row];
    const std::array<Argument, 2> arguments = {
        {{to_say("Kernels"), pass.kernels},
         {to_say("Computing (us)"), Duration{pass.computing_ns}}}};
    sink.slice({kLayerTrack, name_of_layer[pass.place.layer], pass.span.start_ns,
                pass.span.end_ns - pass.span.start_ns, arguments});
  });
}

}  // namespace

std::optional<Layer> model_layer(const Trace& trace) {
  const bool has_steps = trace.step_origin != StepOrigin::kNone;
  if (!has_steps && trace.layers.empty()) return std::nullopt;
  Layer layer{
      .name = "Steps",
      .label = (trace.is_gpu ? "GPU " : "NPU ") + std::to_string(trace.device),
      .tracks = {{kStepTrack, trace.step_origin == StepOrigin::kInferred ? "Inferred" : "Marked"},
                 {kPhaseTrack, "Phases"},
                 {kLayerTrack, "Layers"}},
      .sources = {pass_source(trace), layer_source(trace)}};
  if (has_steps) layer.sources.push_back(step_source(trace));
  return layer;
}

}  // namespace npuprof::inline app::server
