#include <fmt/core.h>

#include <set>

#include "trace/forms.h"

namespace npuprof {
namespace {

template <class Item, class Field>
void add_tracks(const Column<Item>& items, Field field, std::set<uint32_t>& ids) {
  for (const Item& item : items) ids.insert(item.*field);
}

std::vector<Track> numbered(std::string_view word, const std::set<uint32_t>& ids) {
  std::vector<Track> tracks;
  tracks.reserve(ids.size());
  for (const uint32_t id : ids) tracks.push_back({id, fmt::format("{} {}", word, id)});
  return tracks;
}

// No two kernels of a stream start together.
uint64_t arrow_id(const Work& work) {
  return (static_cast<uint64_t>(work.start_ns) << 12 ^ work.stream) << 1 | 1;
}

void emit_work(const Work& work, uint32_t track, Text name, std::span<const Argument> arguments,
               EventSink& sink) {
  sink.slice({track, name, work.start_ns, work.duration_ns(), arguments,
              Flows{.incoming = work.launch_ns == kNoTime ? 0 : arrow_id(work)}});
}

Layer framework_layer(const Trace& trace) {
  std::set<uint32_t> threads;
  add_tracks(trace.operators, &HostSpan::thread, threads);
  const auto emit = [&trace](const OperatorSpan& op, EventSink& sink) {
    std::array<Argument, 2> arguments;
    size_t count = 0;
    if (op.shapes != StringId::kEmpty)
      arguments[count++] = {"Input Dims", trace.strings[op.shapes]};
    if (op.stack != StringId::kEmpty) arguments[count++] = {"Call stack", trace.strings[op.stack]};
    sink.slice({op.thread, trace.strings[op.name], op.start_ns, op.end_ns - op.start_ns,
                std::span(arguments).first(count)});
  };
  return {.name = "Python",
          .label = "CPU",
          .tracks = numbered("Thread", threads),
          .sources = {source_of(trace.operators, emit)}};
}

Layer runtime_layer(const Trace& trace) {
  std::set<uint32_t> threads;
  add_tracks(trace.calls, &HostSpan::thread, threads);
  const auto emit = [&trace](const HostSpan& call, EventSink& sink) {
    sink.slice({call.thread, trace.strings[call.name], call.start_ns, call.end_ns - call.start_ns});
  };
  const auto launch = [](const Work& work, EventSink& sink) {
    if (work.launch_ns != kNoTime)
      sink.flow_start(work.launch_thread, work.launch_ns, arrow_id(work));
  };
  return {.name = trace.is_gpu ? "CUDA" : "CANN",
          .label = "CPU",
          .tracks = numbered("Thread", threads),
          .sources = {source_of(trace.calls, emit), source_of(trace.kernels, launch),
                      source_of(trace.collectives, launch)}};
}

Layer device_layer(const Trace& trace) {
  std::set<uint32_t> streams;
  add_tracks(trace.kernels, &Work::stream, streams);
  add_tracks(trace.chores, &Work::stream, streams);
  const auto kernel = [&trace](const Work& work, EventSink& sink) {
    const KernelKind& kind = trace.kind_of(work);
    const Argument core{"Task Type", trace.strings[kind.core]};
    emit_work(work, work.stream, trace.strings[kind.name], {&core, 1}, sink);
  };
  const auto chore = [&trace](const Work& work, EventSink& sink) {
    sink.slice({work.stream, trace.strings[static_cast<StringId>(work.kind)], work.start_ns,
                work.duration_ns()});
  };
  // A track's slices have to come in order of start.
  const auto rows = std::make_shared<Column<const Work*>>();
  for (const Column<Work>* items : {&trace.kernels, &trace.chores}) {
    for (const Work& work : *items) rows->push_back(&work);
  }
  std::ranges::inplace_merge(*rows, rows->begin() + std::ssize(trace.kernels), {}, &Work::start_ns);
  const auto emit = [&trace, rows, kernel, chore](const Work* work, EventSink& sink) {
    const std::span kernels(trace.kernels);
    const bool is_kernel = std::greater_equal()(work, kernels.data()) &&
                           std::less()(work, kernels.data() + kernels.size());
    is_kernel ? kernel(*work, sink) : chore(*work, sink);
  };
  return {.name = trace.is_gpu ? "GPU" : "Ascend Hardware",
          .tracks = numbered("Stream", streams),
          .sources = {source_of(*rows, emit)}};
}

Layer collective_layer(const Trace& trace) {
  std::set<StringId> groups;
  for (const CollectiveRun& run : trace.collectives) groups.insert(run.group);
  const auto emit = [&trace](const CollectiveRun& run, EventSink& sink) {
    const Argument bytes{"bytes", run.bytes};
    emit_work(run, static_cast<uint32_t>(run.group), trace.strings[run.name],
              {&bytes, run.bytes == 0 ? size_t{0} : 1}, sink);
  };
  Layer layer{.name = "Communication", .sources = {source_of(trace.collectives, emit)}};
  for (const StringId group : groups) {
    layer.tracks.push_back(
        {static_cast<uint32_t>(group), fmt::format("Group {}", trace.strings.view(group))});
  }
  return layer;
}

Layer counter_layer(const Trace& trace) {
  Layer layer{.name = "Counters"};
  const auto add = [&](Text name, Text unit, const Column<Reading>& readings, double scale) {
    if (readings.empty()) return;
    layer.sources.push_back(source_of(readings, [=](const Reading& each, EventSink& sink) {
      sink.counter(name, unit, each.time_ns, Real{each.value * scale});
    }));
  };
  add("AI Core Freq", "MHz", trace.core_mhz, 1);
  add("Allocated memory", "MiB", trace.memory.allocated, 0x1p-20);
  add("Reserved memory", "MiB", trace.memory.reserved, 0x1p-20);
  for (const CounterSeries& series : trace.counters) {
    add(trace.strings[series.name], "", series.readings, 1);
  }
  return layer;
}

}  // namespace

std::vector<Layer> trace_layers(const Trace& trace) {
  std::vector<Layer> layers = {framework_layer(trace), runtime_layer(trace), device_layer(trace),
                               collective_layer(trace), counter_layer(trace)};
  for (uint32_t index = 0; index < layers.size(); ++index) {
    layers[index].pid = layers[index].sort_index = index;
    if (layers[index].label.empty()) {
      layers[index].label = fmt::format("{} {}", trace.is_gpu ? "GPU" : "NPU", trace.device);
    }
  }
  std::erase_if(layers, [](const Layer& layer) {
    return layer.sources.empty() || layer.sources.front().items == 0;
  });
  return layers;
}

}  // namespace npuprof
