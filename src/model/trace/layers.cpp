#include <fmt/core.h>

#include <set>

#include "model/trace/coverage.h"
#include "model/trace/forms.h"

namespace npuprof::inline model {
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

ArrowEnd operator_arrow(const Work& work, bool is_start, uint32_t track, int64_t time_ns) {
  return {"torch_to_npu", "async_npu", work.start_ns, is_start, track, time_ns};
}

void emit_work(const Work& work, uint32_t track, Text name, std::span<const Argument> arguments,
               EventSink& sink) {
  sink.slice({track, name, work.start_ns, work.duration_ns(), arguments,
              Flows{.incoming = work.launch_ns == kNoTime ? 0 : arrow_id(work)}});
  if (work.op != kNoRow) sink.arrow_end(operator_arrow(work, false, track, work.start_ns));
}

// The categories are torch_npu's, so a reader of the written timeline knows each kind again.
Text category_of(const Trace& trace, const OperatorSpan& op) {
  if (op.kind == SpanKind::kQueue) {
    return trace.strings.view(op.name).starts_with("Dequeue") ? Text("dequeue") : Text("enqueue");
  }
  // Indexed by SpanKind.
  constexpr std::array<Text, 5> kCategories = {"cpu_op", "python_function", "cpu_op", "mark", "GC"};
  return kCategories[static_cast<size_t>(op.kind)];
}

// One layer of the host, with the spans of some kinds.
Layer host_layer(const Trace& trace, std::string name, std::initializer_list<SpanKind> kinds) {
  const auto spans = std::make_shared<Column<const OperatorSpan*>>();
  std::set<uint32_t> threads;
  for (const Column<OperatorSpan>* all : {&trace.operators, &trace.queue}) {
    const auto earlier = std::ssize(*spans);
    for (const OperatorSpan& op : *all) {
      if (std::ranges::find(kinds, op.kind) == kinds.end()) continue;
      spans->push_back(&op);
      threads.insert(op.thread);
    }
    std::ranges::inplace_merge(*spans, spans->begin() + earlier, {}, &OperatorSpan::start_ns);
  }
  const auto emit = [&trace, spans](const OperatorSpan* op, EventSink& sink) {
    std::array<Argument, 4> arguments;
    size_t count = 0;
    if (op->sequence != kNoPlace) arguments[count++] = {"Sequence number", op->sequence};
    for (const auto& [key, text] : {std::pair(Text("Input Dims"), op->shapes),
                                    {Text("Input type"), op->data_types},
                                    {Text("Call stack"), op->stack}}) {
      if (text != StringId::kEmpty) arguments[count++] = {key, trace.strings[text]};
    }
    sink.slice({op->thread,
                trace.strings[op->name],
                op->start_ns,
                op->end_ns - op->start_ns,
                std::span(arguments).first(count),
                {},
                category_of(trace, *op)});
  };
  return {.name = std::move(name),
          .label = "CPU",
          .tracks = numbered("Thread", threads),
          .sources = {source_of(*spans, emit)}};
}

Layer framework_layer(const Trace& trace) {
  Layer layer =
      host_layer(trace, "Python", {SpanKind::kOperator, SpanKind::kStep, SpanKind::kQueue});
  const auto start_arrow = [&trace](const Work& work, EventSink& sink) {
    if (work.op == kNoRow) return;
    const OperatorSpan& op = trace.operators[work.op];
    sink.arrow_end(operator_arrow(work, true, op.thread, op.start_ns));
  };
  layer.sources.insert(layer.sources.end(), {source_of(trace.kernels, start_arrow),
                                             source_of(trace.other_tasks, start_arrow),
                                             source_of(trace.collectives, start_arrow)});
  return layer;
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
                      source_of(trace.other_tasks, launch), source_of(trace.collectives, launch)}};
}

Layer device_layer(const Trace& trace) {
  std::set<uint32_t> streams;
  add_tracks(trace.kernels, &Work::stream, streams);
  add_tracks(trace.other_tasks, &Work::stream, streams);
  const auto kernel = [&trace](const Work& work, EventSink& sink) {
    const KernelKind& kind = trace.kind_of(work);
    const Argument core{"Task Type", trace.strings[kind.core]};
    emit_work(work, work.stream, trace.strings[kind.name], {&core, 1}, sink);
  };
  const auto other_task = [&trace](const Work& work, EventSink& sink) {
    const Text type = trace.strings[static_cast<StringId>(work.kind)];
    const Argument argument{"Task Type", type};
    emit_work(work, work.stream, type, {&argument, 1}, sink);
  };
  // A track's slices have to come in order of start.
  const auto rows = std::make_shared<Column<const Work*>>();
  for (const Column<Work>* items : {&trace.kernels, &trace.other_tasks}) {
    for (const Work& work : *items) rows->push_back(&work);
  }
  std::ranges::inplace_merge(*rows, rows->begin() + std::ssize(trace.kernels), {}, &Work::start_ns);
  const auto emit = [&trace, rows, kernel, other_task](const Work* work, EventSink& sink) {
    const std::span kernels(trace.kernels);
    const bool is_kernel = std::greater_equal()(work, kernels.data()) &&
                           std::less()(work, kernels.data() + kernels.size());
    is_kernel ? kernel(*work, sink) : other_task(*work, sink);
  };
  return {.name = trace.is_gpu ? "GPU" : "Ascend Hardware",
          .tracks = numbered("Stream", streams),
          .sources = {source_of(*rows, emit)}};
}

// The low numbers are left to the planes, which a database adds.
uint32_t track_of(StringId group) { return (1U << 16) + static_cast<uint32_t>(group); }

Layer collective_layer(const Trace& trace) {
  std::set<StringId> groups;
  for (const CollectiveRun& run : trace.collectives) groups.insert(run.group);
  const auto emit = [&trace](const CollectiveRun& run, EventSink& sink) {
    const Argument bytes{"bytes", run.bytes};
    emit_work(run, track_of(run.group), trace.strings[run.name],
              {&bytes, run.bytes == 0 ? size_t{0} : 1}, sink);
  };
  Layer layer{.name = "Communication", .sources = {source_of(trace.collectives, emit)}};
  for (const StringId group : groups) {
    layer.tracks.push_back(
        {track_of(group), fmt::format("Group {} Communication", trace.strings.view(group)), -1});
  }
  return layer;
}

Layer frequency_layer(const Trace& trace) {
  const auto emit = [](const Reading& each, EventSink& sink) {
    sink.counter("AI Core Freq", "MHz", each.time_ns, Real{each.value});
  };
  return {.name = "AI Core Freq", .sources = {source_of(trace.core_mhz, emit)}};
}

Layer overlap_layer(const Trace& trace) {
  constexpr std::array<Text, 4> kNames = {"Computing", "Communication",
                                          "Communication(Not Overlapped)", "Free"};
  const Column<Interval> computing = coverage_of(trace.kernels).parts();
  const Column<Interval> communication = coverage_of(trace.collectives).parts();
  const auto parts = std::make_shared<std::array<Column<Interval>, kNames.size()>>(
      std::array{computing, communication, without(communication, computing),
                 without(without({trace.span}, computing), communication)});
  Layer layer{.name = "Overlap Analysis"};
  for (uint32_t track = 0; track < kNames.size(); ++track) {
    const Text name = kNames[track];
    layer.tracks.push_back({track, std::string(name.view())});
    layer.sources.push_back(
        source_of((*parts)[track], [parts, track, name](Interval part, EventSink& sink) {
          sink.slice({track, name, part.start_ns, part.end_ns - part.start_ns});
        }));
  }
  return layer;
}

}  // namespace

std::vector<Layer> trace_layers(const Trace& trace) {
  std::vector<Layer> layers = {framework_layer(trace),
                               host_layer(trace, "Python calls", {SpanKind::kFunction}),
                               host_layer(trace, "Python GC", {SpanKind::kCollection}),
                               host_layer(trace, "Marks", {SpanKind::kMark}),
                               runtime_layer(trace),
                               device_layer(trace),
                               frequency_layer(trace),
                               collective_layer(trace),
                               overlap_layer(trace)};
  for (uint32_t index = 0; index < layers.size(); ++index) {
    layers[index].sort_index = index;
    layers[index].pid = layer_pid(index, trace.device);
    if (layers[index].label.empty()) {
      layers[index].label = fmt::format("{} {}", trace.is_gpu ? "GPU" : "NPU", trace.device);
    }
  }
  std::erase_if(layers, [](const Layer& layer) {
    return layer.sources.empty() || layer.sources.front().items == 0;
  });
  return layers;
}

}  // namespace npuprof::inline model
