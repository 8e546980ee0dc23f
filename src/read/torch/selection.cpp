#include "read/torch/selection.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "model/selection.h"

namespace npuprof::torch {
namespace {

// From the start of the first chosen step to the end of the last. Nothing if none is chosen.
std::optional<Interval> span_of(const FrameworkInput& input, const std::vector<Step>& steps) {
  const auto is_chosen = [&](const Step& step) {
    const auto number = parse_number<uint32_t>(step.id);
    return number && std::any_of(input.steps.begin(), input.steps.end(), [&](const auto& range) {
             return *number >= range.first && *number <= range.second;
           });
  };
  const auto first = std::find_if(steps.begin(), steps.end(), is_chosen);
  if (first == steps.end()) return std::nullopt;
  const auto end = std::find_if_not(first, steps.end(), is_chosen);
  if (std::any_of(end, steps.end(), is_chosen)) {
    throw InputError(
        say("{}: --steps: torch_npu's steps must be consecutive", input.folder.path.string()));
  }
  return Interval{first->start_ns, end[-1].end_ns};
}

void keep_queue(const auto& is_outside, HostTrace& trace) {
  Column<Row> new_rows(trace.enqueues.size(), kNoRow);
  Row kept = 0;
  for (Row row = 0; row < new_rows.size(); ++row) {
    if (!is_outside(trace.enqueues[row]))
      trace.enqueues[new_rows[row] = kept++] = trace.enqueues[row];
  }
  trace.enqueues.resize(kept);
  for (QueueSpan& dequeue : trace.dequeues) {
    if (dequeue.enqueue != kNoRow) dequeue.enqueue = new_rows[dequeue.enqueue];
  }
  std::erase_if(trace.dequeues, [](const QueueSpan& dequeue) { return dequeue.enqueue == kNoRow; });
}

void keep_host_events(Interval host, HostTrace& trace) {
  const auto is_away = [&](int64_t ns) { return ns < host.start_ns || ns > host.end_ns; };
  const auto is_outside = [&](const auto& span) { return is_away(span.start_ns); };
  std::erase_if(trace.operators, is_outside);
  std::erase_if(trace.collections, is_outside);
  std::erase_if(trace.python_calls, [&](const PythonCall& call) {
    return call.end_ns < host.start_ns || call.start_ns > host.end_ns;
  });
  std::erase_if(trace.memory, [&](const AllocatorEvent& event) { return is_away(event.time_ns); });
  keep_queue(is_outside, trace);
}

}  // namespace

void keep_steps(const FrameworkInput& input, const Links& links, HostTrace& trace) {
  const std::vector<Step>& steps = links.host_steps;
  const std::optional<Interval> host = span_of(input, steps);
  if (steps.empty()) throw NoStepMarks();
  if (!host) {
    throw InputError(say("{}: --steps: its steps are {} to {}", input.folder.path.native(),
                         steps.front().id, steps.back().id));
  }
  if (input.profile != nullptr) {
    const Interval device = span_of(input, links.steps).value_or(*host);
    const int64_t origin_ns = input.profile->session.start_ns;
    narrow(*input.profile, TimeRange{device.start_ns - origin_ns,
                                     std::max(device.start_ns, device.end_ns) - origin_ns,
                                     std::max<int64_t>(device.start_ns - host->start_ns, 0)});
  }
  keep_host_events(*host, trace);
}

void keep_window(Interval window, const Links& links, HostTrace& trace) {
  for (const Row op : links.operator_of_kernel) {
    window.start_ns = std::min(window.start_ns, trace.operators[op].start_ns);
  }
  keep_host_events(window, trace);
}

}  // namespace npuprof::torch
