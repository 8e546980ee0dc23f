#include "app/server/open_rank.h"

#include <tbb/parallel_invoke.h>

#include <array>
#include "export/input_forms.h"

namespace npuprof::inline app::server {
namespace {

// Steps may be inferred, and then no other layer has them.
Layer step_layer(const Trace& trace) {
  const auto names = std::make_shared<StringPool>();
  std::vector<Text> name_of_step;
  name_of_step.reserve(trace.steps.size());
  for (const TraceStep& step : trace.steps) {
    name_of_step.push_back((*names)[names->intern("Step " + step.id)]);
  }
  const auto emit = [&trace, names, name_of_step](size_t begin, size_t end, EventSink& sink) {
    for (size_t row = begin; row < end; ++row) {
      const TraceStep& step = trace.steps[row];
      const std::array<Argument, 3> arguments = {
          {{"Computing (us)", Duration{step.split.computing_ns}},
           {"Exposed communication (us)", Duration{step.split.exposed_ns}},
           {"Idle (us)", Duration{step.split.idle_ns}}}};
      sink.slice({0, name_of_step[row], step.span.start_ns, step.span.end_ns - step.span.start_ns,
                  arguments});
    }
  };
  return {.name = "Steps",
          .label = (trace.is_gpu ? "GPU " : "NPU ") + std::to_string(trace.device),
          .tracks = {{0, trace.step_origin == StepOrigin::kInferred ? "Inferred" : "Marked"}},
          .sources = {{trace.steps.size(), emit}}};
}

std::vector<NamedSeries> series_of(const MemoryUse& use) {
  std::vector<NamedSeries> all;
  const auto add = [&](std::string_view name, const Column<Reading>& readings) {
    if (!readings.empty()) all.push_back({name, Series(readings)});
  };
  add("Allocated", use.allocated);
  add("Reserved", use.reserved);
  add("Whole process", use.of_process);
  return all;
}

}  // namespace

OpenRank::OpenRank(const Input& source, const LoadOptions& options, Progress& progress)
    : input(source, options, progress) {
  std::vector<Layer> recorded;
  if (input.layers_need_traces()) {
    traces = input.traces(Detail::kTimeline);
    recorded = layers_of(input, traces);
  } else {
    const Detail detail = input.recording() == nullptr ? Detail::kTimeline : Detail::kContext;
    tbb::parallel_invoke([&] { traces = input.traces(detail); },
                         [&] { recorded = layers_of(input, {}); });
  }
  for (const Trace& trace : traces) {
    if (trace.step_origin != StepOrigin::kNone) layers.push_back(step_layer(trace));
  }
  for (Layer& layer : recorded) layers.push_back(std::move(layer));
  index = index_layers(layers);
  empty_plain_layers(index, layers);
  memory = series_of(traces.front().memory);
}

void OpenRank::with_whole_traces(const std::function<void(std::span<const Trace>)>& use) {
  const std::lock_guard lock(input_mutex);
  input.recording() == nullptr ? use(traces) : use(input.traces(Detail::kTimeline));
}

}  // namespace npuprof::inline app::server
