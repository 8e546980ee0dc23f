#include "read/torch/pairing.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <tuple>
#include <vector>

#include "base/sort.h"
#include "layout/torch_records.h"

namespace npuprof::torch {
namespace {

// Until now each span's label is its item's name. An enqueue is named after its dequeue.
void label_and_join(const StringPool& names, HostTrace& trace) {
  std::vector<StringId> enqueue_labels;
  std::vector<StringId> dequeue_labels;
  for (size_t index = 0; index < names.size(); ++index) {
    const std::string_view name = names.view(static_cast<StringId>(index));
    enqueue_labels.push_back(trace.words.intern(fmt::format("Enqueue@{}", name)));
    dequeue_labels.push_back(trace.words.intern(fmt::format("Dequeue@{}", name)));
  }
  const StringId bare_label = trace.words.intern("Enqueue");
  absl::flat_hash_map<int64_t, Row> enqueue_of;
  enqueue_of.reserve(trace.enqueues.size());
  for (Row row = 0; row < trace.enqueues.size(); ++row) {
    enqueue_of[trace.enqueues[row].correlation] = row;
    trace.enqueues[row].label = bare_label;
  }
  for (QueueSpan& dequeue : trace.dequeues) {
    const auto name = static_cast<size_t>(dequeue.label);
    dequeue.label = dequeue_labels[name];
    const auto found = enqueue_of.find(dequeue.correlation);
    if (found == enqueue_of.end()) continue;
    dequeue.enqueue = found->second;
    trace.enqueues[found->second].label = enqueue_labels[name];
  }
}

// One thread's calls.
class Replay {
 public:
  Replay(const PythonEvents& python, HostTrace& trace) : python_(python), trace_(trace) {}

  void run(std::span<const PythonEvents::Event> events) {
    Column<PythonCall>& calls = trace_.python_calls;
    std::vector<size_t> open;
    for (uint32_t id = 0; id < events.size(); ++id) {
      const PythonEvents::Event& event = events[id];
      if (event.kind == PythonEventRecord::kCall || event.kind == PythonEventRecord::kNativeCall) {
        const auto [name, module] = identify(event.key);
        calls.push_back({event.time_ns, events.back().time_ns, event.thread, name, id,
                         open.empty() ? 0 : calls[open.back()].id, module});
        open.push_back(calls.size() - 1);
      } else if (!open.empty()) {
        calls[open.back()].end_ns = event.time_ns;
        open.pop_back();
      }
    }
  }

 private:
  using Callee = std::pair<StringId, Row>;

  Callee identify(uint64_t key) {
    const auto [known, is_new] = callees_.try_emplace(key);
    if (!is_new) return known->second;
    const auto named = python_.names.find(key);
    const std::string name = named == python_.names.end() ? std::to_string(key) : named->second;
    const size_t mark = name.find(PythonNameRecord::kModuleMark);
    if (mark == std::string::npos) return known->second = {trace_.words.intern(name), kNoRow};
    const std::string type = name.substr(0, mark);
    const auto [module, is_first_call] = module_numbers_.try_emplace(name.substr(mark));
    if (is_first_call) module->second = modules_of_type_[type]++;
    return known->second = {
               trace_.words.intern(fmt::format("nn.Module: {}_{}", type, module->second)),
               module->second};
  }

  const PythonEvents& python_;
  HostTrace& trace_;
  absl::flat_hash_map<uint64_t, Callee> callees_;
  absl::flat_hash_map<std::string, Row> module_numbers_, modules_of_type_;
};

}  // namespace

void pair_queue_events(QueueEvents queue, HostTrace& trace) {
  if (queue.events.empty()) return;
  sort_nearly_sorted(queue.events,
                     [](const auto& a, const auto& b) { return a.time_ns < b.time_ns; });
  absl::flat_hash_map<std::tuple<uint32_t, StringId, bool>, std::optional<int64_t>> starts_ns;
  for (const QueueEvents::Event& event : queue.events) {
    const bool dequeues = event.kind >= QueueRecord::kDequeueStart;
    std::optional<int64_t>& start_ns = starts_ns[{event.thread, event.name, dequeues}];
    if (event.kind == QueueRecord::kEnqueueStart || event.kind == QueueRecord::kDequeueStart) {
      start_ns = event.time_ns;
    } else if (start_ns) {
      (dequeues ? trace.dequeues : trace.enqueues)
          .push_back({*start_ns, event.time_ns, event.correlation, event.thread, event.name});
      start_ns.reset();
    }
  }
  release(queue.events);
  label_and_join(queue.names, trace);
}

void replay_python(PythonEvents python, HostTrace& trace) {
  sort_nearly_sorted(python.events, [](const auto& a, const auto& b) {
    return std::pair(a.thread, a.time_ns) < std::pair(b.thread, b.time_ns);
  });
  trace.python_calls.reserve(python.events.size() / 2 + 1024);
  for (auto first = python.events.begin(); first != python.events.end();) {
    const auto end = std::partition_point(first, python.events.end(), [&](const auto& event) {
      return event.thread == first->thread;
    });
    Replay(python, trace).run({first, end});
    first = end;
  }
}

DequeueFinder::DequeueFinder(const HostTrace& trace) {
  for (const QueueSpan& dequeue : trace.dequeues) by_thread_[dequeue.thread].push_back(&dequeue);
}

const QueueSpan* DequeueFinder::around(uint32_t thread, Interval interval) const {
  const auto found = by_thread_.find(thread);
  if (found == by_thread_.end()) return nullptr;
  const Column<const QueueSpan*>& spans = found->second;
  const auto first = std::partition_point(spans.begin(), spans.end(), [&](const QueueSpan* span) {
    return span->end_ns <= interval.end_ns;
  });
  return first != spans.end() && (*first)->start_ns <= interval.start_ns ? *first : nullptr;
}

}  // namespace npuprof::torch
