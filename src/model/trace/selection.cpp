#include "model/trace/selection.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "base/take.h"
#include "model/trace/coverage.h"
#include "model/trace/names.h"
#include "model/trace/steps.h"

namespace npuprof::inline model {
namespace {

bool overlaps(const HostSpan& span, Interval window) {
  return span.start_ns < window.end_ns && span.end_ns >= window.start_ns;
}

// The host runs ahead of the device, so a step's operators lie in the step's own span there.
Interval window_on_host(const Trace& trace, Interval window) {
  absl::flat_hash_set<std::string_view> ids;
  for (const TraceStep& step : trace.steps) ids.insert(step.id);
  std::optional<Interval> steps;
  for (const OperatorSpan& op : trace.operators) {
    if (op.kind != SpanKind::kStep) continue;
    if (!ids.contains(step_in_name(trace.strings.view(op.name)).value_or(""))) continue;
    steps = {steps ? steps->start_ns : op.start_ns, op.end_ns};
  }
  return steps.value_or(window);
}

void keep_operators(Interval window, Trace& trace) {
  std::vector<bool> stays(trace.operators.size());
  const auto for_each_link = [&](auto visit) {
    for (Work& work : trace.kernels) visit(work.op);
    for (Work& work : trace.collectives) visit(work.op);
    for (Work& work : trace.other_tasks) visit(work.op);
  };
  for_each_link([&](Row op) {
    for (; op != kNoRow && !stays[op]; op = trace.operators[op].parent) stays[op] = true;
  });
  Column<Row> new_rows(stays.size(), kNoRow);
  const auto renumber = [&](Row& op) { op = op == kNoRow ? kNoRow : new_rows[op]; };
  Row kept = 0;
  for (Row row = 0; row < stays.size(); ++row) {
    OperatorSpan op = trace.operators[row];
    if (!stays[row] && !overlaps(op, window)) continue;
    renumber(op.parent);
    trace.operators[new_rows[row] = kept++] = op;
  }
  trace.operators.resize(kept);
  for_each_link(renumber);
  std::erase_if(trace.queue, [&](const HostSpan& span) { return !overlaps(span, window); });
}

void keep_events(Interval window, Interval on_host, Trace& trace) {
  const auto is_outside = [&](const Work& work) { return !window.contains(work.start_ns); };
  std::erase_if(trace.kernels, is_outside);
  std::erase_if(trace.collectives, is_outside);
  std::erase_if(trace.other_tasks, is_outside);
  absl::flat_hash_set<int64_t> launches;
  for_each_work(trace, [&](const Work& work) { launches.insert(work.launch_ns); });
  std::erase_if(trace.calls, [&](const HostSpan& call) {
    return !overlaps(call, window) && !launches.contains(call.start_ns);
  });
  keep_operators(on_host, trace);
  // A frequency holds until its next change.
  const auto later =
      std::ranges::lower_bound(trace.core_mhz, window.start_ns, {}, &Reading::time_ns);
  if (later != trace.core_mhz.begin()) std::prev(later)->time_ns = window.start_ns;
  std::erase_if(trace.core_mhz,
                [&](const Reading& each) { return !window.contains(each.time_ns); });

  const StepOrigin origin = trace.step_origin;
  trace.window = window;
  trace.span = {};
  trace.split = {};
  std::erase_if(trace.replays, [&](Interval replay) { return !window.contains(replay.start_ns); });
  complete_steps(trace);
  trace.step_origin = origin;
}

}  // namespace

void keep_steps(std::span<const std::pair<uint32_t, uint32_t>> ranges, Trace& trace) {
  const bool is_loop = !trace.repetitions.empty();
  std::vector<TraceStep>& steps = is_loop ? trace.repetitions : trace.steps;
  if (steps.empty() || (trace.step_origin == StepOrigin::kNone && !is_loop)) {
    throw InputError(
        say("has no step marks, and no steps can be inferred; select with --time instead"));
  }
  const auto is_chosen = [&](const TraceStep& step) {
    // Some of the vendor's files say "step3".
    std::string_view id = step.id;
    id.remove_prefix(std::min(id.find_first_of("0123456789"), id.size()));
    const auto number = parse_number<uint32_t>(take_digits(id));
    return number && std::ranges::any_of(ranges, [&](const auto& range) {
             return range.first <= *number && *number <= range.second;
           });
  };
  const auto first = std::ranges::find_if(steps, is_chosen);
  const auto end = std::find_if_not(first, steps.end(), is_chosen);
  if (first == end) {
    throw InputError(say("has no such step; it has {} to {}", steps.front().id, steps.back().id));
  }
  if (std::any_of(end, steps.end(), is_chosen)) {
    throw InputError(say("--steps: the steps must be consecutive"));
  }
  const Interval window{first->span.start_ns, end[-1].span.end_ns + (end == steps.end() ? 1 : 0)};
  steps = std::vector(first, end);
  if (trace.step_origin != StepOrigin::kRecorded) {
    return keep_events(window, window_on_host(trace, window), trace);
  }
  std::erase_if(trace.collectives, [&](const Work& run) { return !window.contains(run.start_ns); });
  trace.window = window;
  trace.span = {window.start_ns, steps.back().span.end_ns};
  trace.split = {};
  for (const TraceStep& step : steps) trace.split += step.split;
}

void keep_window(Interval window, Trace& trace) {
  if (trace.step_origin == StepOrigin::kRecorded) {
    throw InputError(say("has only the sums of its steps; select with --steps instead"));
  }
  keep_events(window, window, trace);
}

std::optional<Interval> common_window(std::span<const Trace> traces) {
  std::optional<Interval> all;
  for (const Trace& trace : traces) {
    if (!trace.window) continue;
    const Interval so_far = all.value_or(*trace.window);
    all = {std::min(so_far.start_ns, trace.window->start_ns),
           std::max(so_far.end_ns, trace.window->end_ns)};
  }
  return all;
}

}  // namespace npuprof::inline model
