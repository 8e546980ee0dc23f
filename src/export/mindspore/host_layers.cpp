#include "export/mindspore/host_layers.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace npuprof::mindspore {
namespace {

using Threads = absl::flat_hash_set<uint32_t>;

Layer layer_of(std::string name, std::string label, int64_t pid, uint32_t sort_index,
               const Threads& threads, EventSource events) {
  Layer layer{.name = std::move(name),
              .label = std::move(label),
              .pid = pid,
              .sort_index = sort_index,
              .sources = {std::move(events)},
              .quotes_durations = true};
  for (const uint32_t id : threads) layer.tracks.push_back({id, fmt::format("Thread {}", id)});
  std::sort(layer.tracks.begin(), layer.tracks.end(),
            [](const Track& a, const Track& b) { return a.id < b.id; });
  return layer;
}

}  // namespace

Layer range_layer(const HostActivity& host) {
  Threads threads;
  for (const Range& range : host.ranges) {
    if (range.kind != Range::kFlowStart) threads.insert(range.thread);
  }
  const auto emit = [&text = host.strings](const Range& range, EventSink& sink) {
    Slice slice{range.thread, text[range.name], range.start_ns, range.end_ns - range.start_ns};
    if (range.kind == Range::kInstant) return sink.instant(slice);
    if (range.is_python_frame) slice.category = "python_function";
    if (range.is_slice()) sink.slice(slice);
  };
  return layer_of("MindSpore", "CPU", 1, 1, threads, source_of(host.ranges, emit));
}

Layer cpu_operator_layer(const HostActivity& host) {
  Threads threads;
  for (const CpuOperator& op : host.cpu_operators) threads.insert(op.thread);
  const auto emit = [&text = host.strings](const CpuOperator& op, EventSink& sink) {
    const std::array<Argument, 1> arguments = {{{"type", text[op.type]}}};
    sink.slice({op.thread, text[op.name], op.start_ns, op.duration_ns, arguments});
  };
  return layer_of("CPU OP", "CPU", 2, 2, threads, source_of(host.cpu_operators, emit));
}

Layer scope_layer(const Column<Scope>& scopes) {
  Threads depths;
  for (const Scope& scope : scopes) depths.insert(scope.depth);
  const auto emit = [](const Scope& scope, EventSink& sink) {
    sink.slice({scope.depth, scope.name, scope.start_ns, scope.end_ns - scope.start_ns});
  };
  return layer_of("Scope Layer", "", 3, 12, depths, source_of(scopes, emit));
}

}  // namespace npuprof::mindspore
