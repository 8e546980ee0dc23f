#include "export/torch/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>

#include "export/framework/cann_timeline.h"
#include "export/timeline/slice_places.h"

namespace npuprof::torch {
namespace {

EventSource operator_events(const HostTrace& trace) {
  return source_of(trace.operators.size(), [&trace](Row row, EventSink& sink) {
    const OperatorCall& op = trace.operators[row];
    const OperatorKind& kind = trace.kinds[op.kind];
    std::array<Argument, 7> arguments = {
        {{"Sequence number", op.sequence}, {"Fwd thread id", op.forward_thread}}};
    size_t count = 2;
    const auto add = [&](Text name, const StringPool& pool, StringId text) {
      if (text != kAbsent) arguments[count++] = {name, pool[text]};
    };
    add("Input Dims", trace.words, kind.shapes);
    add("Input type", trace.words, kind.data_types);
    add("Call stack", trace.long_texts, kind.stack);
    add("Module Hierarchy", trace.long_texts, kind.modules);
    add("flops", trace.long_texts, kind.flops);
    sink.slice({op.thread,
                trace.words[kind.name],
                op.start_ns,
                op.end_ns - op.start_ns,
                std::span(arguments).first(count),
                {},
                "cpu_op"});
  });
}

EventSource queue_events(const HostTrace& trace, bool enqueues) {
  const Column<QueueSpan>& spans = enqueues ? trace.enqueues : trace.dequeues;
  return source_of(spans.size(), [&trace, &spans, enqueues](Row row, EventSink& sink) {
    const QueueSpan& span = spans[row];
    const Argument argument{"correlation_id", span.correlation};
    sink.slice({span.thread,
                trace.words[span.label],
                span.start_ns,
                span.end_ns - span.start_ns,
                {&argument, 1},
                {},
                enqueues ? Text("enqueue") : Text("dequeue")});
    sink.arrow_end({"enqueue_to_dequeue", "async_task_queue", span.correlation, enqueues,
                    span.thread, span.start_ns});
  });
}

EventSource gradient_arrows(const HostTrace& trace) {
  const auto pairs = std::make_shared<Column<GradientPair>>(pair_gradients(trace, LastTo::kStart));
  return source_of(pairs->size(), [&trace, pairs](Row row, EventSink& sink) {
    const OperatorCall& forward = trace.operators[(*pairs)[row].forward];
    const OperatorCall& backward = trace.operators[(*pairs)[row].backward];
    if (forward.thread == backward.thread) return;
    sink.arrow_end({"fwdbwd", "fwdbwd", forward.sequence, true, forward.thread, forward.start_ns});
    sink.arrow_end(
        {"fwdbwd", "fwdbwd", forward.sequence, false, backward.thread, backward.start_ns});
  });
}

EventSource python_events(const HostTrace& trace) {
  return source_of(trace.python_calls.size(), [&trace](Row row, EventSink& sink) {
    const PythonCall& call = trace.python_calls[row];
    const std::array<Argument, 3> arguments = {{{"Python id", call.id},
                                                {"Python parent id", call.parent_id},
                                                {"Python module id", call.module}}};
    sink.slice({call.thread,
                trace.words[call.name],
                call.start_ns,
                call.end_ns - call.start_ns,
                std::span(arguments).first(call.module == kNoRow ? 2 : 3),
                {},
                "python_function"});
  });
}

// Readers take the kernel's start from the id.
ArrowEnd kernel_arrow(const LaunchedKernel& kernel, bool is_start, uint32_t track,
                      int64_t time_ns) {
  return {"torch_to_npu", "async_npu", kernel.start_ns, is_start, track, time_ns};
}

EventSource kernel_arrow_starts(const Recorded& recorded) {
  return source_of(recorded.links.kernels.size(), [&recorded](Row row, EventSink& sink) {
    const OperatorCall& op = recorded.trace.operators[recorded.links.operator_of_kernel[row]];
    sink.arrow_end(kernel_arrow(recorded.links.kernels[row], true, op.thread, op.start_ns));
  });
}

void add_kernel_arrow_ends(const Recorded& recorded, const TimelineDialect& dialect,
                           std::vector<Layer>& layers) {
  const Column<LaunchedKernel>& kernels = recorded.links.kernels;
  if (kernels.empty()) return;
  const auto places = std::make_shared<SlicePlaces>(*recorded.profile, dialect);
  std::set<int64_t> pids;
  for (const LaunchedKernel& kernel : kernels) pids.insert(places->of(kernel.event).pid);
  for (Layer& layer : layers) {
    if (pids.erase(layer.pid) == 0) continue;
    layer.sources.push_back(source_of(
        kernels, [places, pid = layer.pid](const LaunchedKernel& kernel, EventSink& sink) {
          const SlicePlaces::Place place = places->of(kernel.event);
          if (place.pid == pid)
            sink.arrow_end(kernel_arrow(kernel, false, place.track, place.start_ns));
        }));
  }
}

// Threads that empty the queue come last.
std::vector<Track> thread_tracks(const HostTrace& trace) {
  std::map<uint32_t, bool> dequeues;
  for (const PythonCall& call : trace.python_calls) dequeues[call.thread] = false;
  for (const OperatorCall& op : trace.operators) dequeues[op.thread] = false;
  for (const QueueSpan& span : trace.dequeues) dequeues[span.thread] = true;
  for (const QueueSpan& span : trace.enqueues) dequeues[span.thread] = false;
  std::vector<Track> tracks;
  tracks.reserve(dequeues.size());
  for (const auto& [thread, is_last] : dequeues) {
    tracks.push_back({thread, fmt::format("Thread {}", thread),
                      is_last ? int64_t{dequeues.rbegin()->first} + 1 : thread});
  }
  return tracks;
}

Layer collection_layer(const Recorded& recorded) {
  constexpr uint32_t kSortIndex = 1;
  const HostTrace& trace = recorded.trace;
  const bool has_device = recorded.profile != nullptr && !recorded.profile->devices.empty();
  return {.name = "Python GC",
          .label = "CPU",
          .pid = has_device ? int64_t{trace.process} << 10 | kSortIndex << 5 |
                                  recorded.profile->devices.front().id
                            : -1,
          .sort_index = kSortIndex,
          .tracks = {{trace.process, "Python GC"}},
          .sources = {source_of(trace.collections.size(), [&trace](Row row, EventSink& sink) {
            const auto [start_ns, end_ns] = trace.collections[row];
            sink.slice({trace.process, "GC", start_ns, end_ns - start_ns, {}, {}, "GC"});
          })}};
}

std::vector<Layer> with_framework(const Recorded& recorded, std::vector<Layer> cann,
                                  bool sets_python_apart) {
  const HostTrace& trace = recorded.trace;
  std::vector<Layer> layers;
  if (trace.has_events()) {
    layers.push_back(
        {.name = "Python",
         .label = "CPU",
         .pid = trace.process,
         .tracks = thread_tracks(trace),
         .sources = {operator_events(trace), queue_events(trace, true), queue_events(trace, false),
                     gradient_arrows(trace), kernel_arrow_starts(recorded)}});
  }
  if (!trace.python_calls.empty()) {
    if (sets_python_apart)
      layers.push_back({.name = "Python calls", .label = "CPU", .tracks = thread_tracks(trace)});
    layers.back().sources.push_back(python_events(trace));
  }
  if (!trace.collections.empty()) layers.push_back(collection_layer(recorded));
  std::move(cann.begin(), cann.end(), std::back_inserter(layers));
  return layers;
}

bool is_hidden_at_level0(std::string_view call) { return !call.starts_with("Api@"); }

}  // namespace

std::vector<Layer> json_timeline(const Recorded& recorded, const FrameworkExport& request) {
  std::vector<Layer> cann;
  if (recorded.profile != nullptr)
    cann = cann_layers(*recorded.profile, recorded.profile->dialect.timeline, request);
  if (!wants_whole_timeline(request)) return cann;
  for (Layer& layer : cann) {
    if (recorded.settings.level != Level::k0 || layer.name != "CANN") continue;
    layer = without_slices(std::move(layer), is_hidden_at_level0);
    layer.shows_name = false;
  }
  if (recorded.profile != nullptr)
    add_kernel_arrow_ends(recorded, recorded.profile->dialect.timeline, cann);
  return with_framework(recorded, std::move(cann), false);
}

std::vector<Layer> perfetto_timeline(const Recorded& recorded, const FrameworkExport& request) {
  std::vector<Layer> cann;
  if (recorded.profile != nullptr) cann = cann_layers(*recorded.profile, kOwnTimeline, request);
  if (!wants_whole_timeline(request)) return cann;
  add_kernel_arrow_ends(recorded, kOwnTimeline, cann);
  return with_framework(recorded, std::move(cann), true);
}

}  // namespace npuprof::torch
