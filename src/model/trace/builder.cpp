#include "model/trace/builder.h"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "base/sort.h"
#include "base/timings.h"
#include "model/trace/coverage.h"
#include "model/trace/names.h"
#include "model/trace/steps.h"

namespace npuprof::inline model {
namespace {

void widen(std::map<std::string, Interval, std::less<>>& marks, std::string_view id,
           Interval span) {
  auto found = marks.find(id);
  if (found == marks.end()) found = marks.emplace(id, span).first;
  Interval& all = found->second;
  all = {std::min(all.start_ns, span.start_ns), std::max(all.end_ns, span.end_ns)};
}

std::vector<TraceStep> in_order(const std::map<std::string, Interval, std::less<>>& marks) {
  std::vector<TraceStep> steps;
  steps.reserve(marks.size());
  for (const auto& [id, span] : marks) steps.push_back({id, span});
  std::ranges::stable_sort(steps, {}, [](const TraceStep& step) { return step.span.start_ns; });
  return steps;
}

}  // namespace

bool TraceBuilder::takes_device(uint32_t device) {
  if (!start_.device) start_.device = device;
  if (device != *start_.device) other_devices_.insert(device);
  return device == *start_.device;
}

void TraceBuilder::absorb(const TraceBuilder& part) {
  const bool is_wanted = !part.start_.device || takes_device(*part.start_.device);
  for (const uint32_t device : part.other_devices_) takes_device(device);
  if (!is_wanted) return;
  const std::vector<StringId> words = words_of(part.trace.strings);
  const auto own = [&](StringId id) { return words[static_cast<size_t>(id)]; };
  const auto tensors = [&](const TensorList& list) {
    return TensorList{own(list.shapes), own(list.data_types), own(list.formats)};
  };
  std::vector<Row> kinds;
  for (const KernelKind& kind : part.kinds_.values())
    kinds.push_back(kind_row({own(kind.name), own(kind.type), own(kind.core), tensors(kind.inputs),
                              tensors(kind.outputs), kind.blocks}));
  for (Work kernel : part.trace.kernels) {
    kernel.kind = kinds[kernel.kind];
    trace.kernels.push_back(kernel);
  }
  for (const Work& task : part.trace.other_tasks)
    add_other_task(task, own(static_cast<StringId>(task.kind)), task.op);
  for (const CollectiveRun& run : part.trace.collectives)
    add_collective(run, part.trace.name_of(run));
  for (const auto& [id, span] : part.device_steps_) mark_device_step(id, span);
  trace.cube_mhz = std::max(trace.cube_mhz, part.trace.cube_mhz);
}

Row TraceBuilder::kind_row(KernelKind kind) {
  const std::string_view name = trace.strings.view(kind.name);
  if (kind.type == StringId::kNotAvailable || kind.type == StringId::kEmpty) {
    const auto [type, is_new] = types_in_names_.try_emplace(kind.name);
    if (is_new)
      type->second = trace.is_gpu ? word(type_in_signature(name)) : word(type_in_kernel_name(name));
    kind.type = type->second;
  }
  const Row row = kinds_.add(kind);
  if (row == is_driver_.size()) is_driver_.push_back(serves_a_collective(name));
  return row;
}

Row TraceBuilder::kind_on_core(Row kind, StringId core) {
  if (kinds_[kind].core != StringId::kNotAvailable) return kind;
  KernelKind placed = kinds_[kind];
  placed.core = core;
  return kind_row(placed);
}

void TraceBuilder::add_kernel(const Work& work) {
  if (const auto name = name_if_driver(work.kind)) return add_other_task(work, *name);
  trace.kernels.push_back(work);
}

void TraceBuilder::add_other_task(Work work, StringId type, uint32_t task) {
  work.kind = static_cast<Row>(type);
  work.op = task;
  trace.other_tasks.push_back(work);
}

CollectiveRun& TraceBuilder::add_collective(const Work& work, std::string_view name) {
  const CollectiveName parts = split_collective_name(name);
  trace.collectives.push_back({work, word(name), word(parts.type), word(parts.group)});
  return trace.collectives.back();
}

void TraceBuilder::add_operator(OperatorSpan span) {
  if (span.kind == SpanKind::kQueue) {
    if (wants(Detail::kTimeline)) trace.queue.push_back(span);
    return;
  }
  if (const auto step = step_in_name(trace.strings.view(span.name))) {
    mark_host_step(*step, {span.start_ns, span.end_ns});
    span.kind = SpanKind::kStep;
  }
  const bool is_moment = span.kind == SpanKind::kMark && span.end_ns <= span.start_ns;
  if (wants(Detail::kContext) && !is_moment) trace.operators.push_back(span);
}

void TraceBuilder::note_cube_time(double cycles, double microseconds) {
  // A shorter time has too few digits to give the frequency.
  constexpr double kMinCubeTimeUs = 10;
  if (microseconds >= kMinCubeTimeUs)
    trace.cube_mhz = std::max(trace.cube_mhz, cycles / microseconds);
}

void TraceBuilder::mark_host_step(std::string_view id, Interval span) {
  widen(host_steps_, id, span);
}

void TraceBuilder::mark_device_step(std::string_view id, Interval span) {
  widen(device_steps_, id, span);
}

uint64_t TraceBuilder::drop_strays() {
  constexpr size_t kSamples = 99;
  std::vector<int64_t> times;
  const auto sample = [&](const auto& items) {
    for (size_t row = 0; row < items.size(); row += items.size() / kSamples + 1) {
      times.push_back(items[row].start_ns);
    }
  };
  sample(trace.kernels);
  sample(trace.collectives);
  sample(trace.calls);
  sample(trace.operators);
  std::ranges::sort(times);
  const int64_t middle_ns =
      times.empty() ? 0 : std::clamp<int64_t>(times[times.size() / 2], 0, kLatestNs);
  const auto is_far = [&](int64_t ns) {
    return ns < middle_ns - kMonthNs || ns > middle_ns + kMonthNs;
  };
  const auto is_stray = [&](const auto& each) {
    return is_far(each.start_ns) || is_far(each.end_ns) || each.end_ns < each.start_ns;
  };
  const auto is_stray_reading = [&](const Reading& each) { return is_far(each.time_ns); };
  const auto is_stray_arrow = [&](const Arrow& each) {
    return is_far(each.work_ns) || is_far(each.time_ns);
  };
  const auto is_stray_mark = [&](const auto& mark) { return is_stray(mark.second); };
  std::erase_if(launches_, is_stray_arrow);
  std::erase_if(origins_, is_stray_arrow);
  std::erase_if(host_steps_, is_stray_mark);
  std::erase_if(device_steps_, is_stray_mark);
  std::erase_if(trace.core_mhz, is_stray_reading);
  std::erase_if(trace.queue, is_stray);
  const auto clean = [&](auto& items) {
    for (Work& work : items) {
      if (is_far(work.launch_ns)) work.launch_ns = kNoTime;
    }
    return std::erase_if(items, is_stray);
  };
  std::array<size_t, 4> counts{};
  tbb::parallel_invoke([&] { counts[0] = std::erase_if(trace.calls, is_stray); },
                       [&] { counts[1] = clean(trace.kernels); },
                       [&] { counts[2] = clean(trace.collectives) + clean(trace.other_tasks); },
                       [&] { counts[3] = std::erase_if(trace.operators, is_stray); });
  return std::reduce(counts.begin(), counts.end());
}

// Both lists are in order of start, and only a kernel's start tells it.
void TraceBuilder::apply_cores() {
  sort_nearly_sorted(cores_);
  auto core = cores_.begin();
  for (Work& kernel : trace.kernels) {
    const auto distance_ns = [&](auto at) {
      return std::abs(std::clamp<int64_t>(at->first, 0, kLatestNs) - kernel.start_ns);
    };
    if (core == cores_.end()) return;
    while (core + 1 != cores_.end() && distance_ns(core + 1) <= distance_ns(core)) ++core;
    if (distance_ns(core) < kSameTimeNs) kernel.kind = kind_on_core(kernel.kind, core->second);
  }
}

Work* TraceBuilder::target_of(const Arrow& arrow) {
  const int64_t start_ns = arrow.work_ns;
  Work* nearest = nullptr;
  int64_t least_ns = kSameTimeNs;
  const auto search = [&](auto& items, size_t& hint) {
    const auto starts_before = [&](const Work& each) { return each.start_ns < start_ns; };
    // Arrows mostly come in order, so the last place or the one after it is likely right.
    auto later = items.begin() + static_cast<ptrdiff_t>(std::min(hint, items.size()));
    if (later != items.end() && starts_before(*later)) ++later;
    if ((later != items.end() && starts_before(*later)) ||
        (later != items.begin() && !starts_before(later[-1])))
      later = std::partition_point(items.begin(), items.end(), starts_before);
    hint = static_cast<size_t>(later - items.begin());
    for (auto at = later - (later == items.begin() ? 0 : 1); at != items.end() && at <= later;
         ++at) {
      if (std::abs(at->start_ns - start_ns) >= least_ns) continue;
      least_ns = std::abs(at->start_ns - start_ns);
      nearest = &*at;
    }
  };
  if (arrow.target != Arrow::kCollective) search(trace.kernels, hints_[0]);
  if (arrow.target != Arrow::kTask) search(trace.collectives, hints_[1]);
  if (arrow.target != Arrow::kCollective) search(trace.other_tasks, hints_[2]);
  return nearest;
}

// Sweeps once over operators and origins in time order, tracking each thread's open operators.
void TraceBuilder::link_operators() {
  sort_nearly_sorted(origins_,
                     [](const Arrow& a, const Arrow& b) { return a.time_ns < b.time_ns; });
  absl::flat_hash_map<uint32_t, std::vector<Row>> open;
  const auto innermost = [&](uint32_t thread, int64_t until_ns) {
    std::vector<Row>& rows = open[thread];
    while (!rows.empty() && trace.operators[rows.back()].end_ns < until_ns) rows.pop_back();
    return rows.empty() ? kNoRow : rows.back();
  };
  auto origin = origins_.begin();
  const auto link_before = [&](int64_t time_ns) {
    for (; origin != origins_.end() && origin->time_ns < time_ns; ++origin) {
      if (Work* work = target_of(*origin)) work->op = innermost(origin->thread, origin->time_ns);
    }
  };
  for (Row row = 0; row < trace.operators.size(); ++row) {
    OperatorSpan& op = trace.operators[row];
    if (op.kind != SpanKind::kOperator) continue;
    link_before(op.start_ns);
    op.parent = innermost(op.thread, op.end_ns);
    open[op.thread].push_back(row);
  }
  link_before(INT64_MAX);
}

// A step has the work that the host asked for during it. The task queue launches later, on another
// thread, so an operator's time is better than a launch's.
std::vector<TraceStep> TraceBuilder::steps_from_host() const {
  if (host_steps_.empty()) return {};
  std::vector<TraceStep> steps = in_order(host_steps_);
  for (TraceStep& step : steps) {
    step.host_start_ns = step.span.start_ns;
    step.host_end_ns = step.span.end_ns;
    step.span = {INT64_MAX, INT64_MIN};
  }
  const auto claim = [&](int64_t asked_ns, const Work& work) {
    const auto later = std::ranges::upper_bound(steps, asked_ns, {}, &TraceStep::host_start_ns);
    if (later == steps.begin() || asked_ns > later[-1].host_end_ns) return;
    Interval& span = later[-1].span;
    span = {std::min(span.start_ns, work.start_ns), std::max(span.end_ns, work.end_ns)};
  };
  for (const Arrow& origin : origins_) {
    const Interval around{origin.work_ns - kSameTimeNs, origin.work_ns + kSameTimeNs};
    const auto claim_first = [&](const auto& found) {
      if (!found.empty()) claim(origin.time_ns, found.front());
    };
    claim_first(starting_in(trace.kernels, around));
    claim_first(starting_in(trace.collectives, around));
  }
  for_each_work(trace, [&](const Work& work) {
    if (work.is_replayed) claim(work.launch_ns, work);
  });
  const auto is_empty = [](const TraceStep& step) { return step.span.end_ns == INT64_MIN; };
  // If a step has no operator's work, launches must tell, or else the work's own time.
  for (const bool by_launch : {true, false}) {
    if (std::ranges::none_of(steps, is_empty)) break;
    const std::vector<TraceStep> before = steps;
    for_each_work(
        trace, [&](const Work& work) { claim(by_launch ? work.launch_ns : work.start_ns, work); });
    for (size_t index = 0; index < steps.size(); ++index) {
      if (!is_empty(before[index])) steps[index] = before[index];
    }
  }
  std::erase_if(steps, is_empty);
  std::ranges::stable_sort(steps, {}, [](const TraceStep& step) { return step.span.start_ns; });
  return steps;
}

Trace TraceBuilder::finish(Impossible& impossible) {
  TimedPass pass("sort and link the trace");
  trace.device = start_.device.value_or(trace.device);
  trace.is_for_answers = start_.interpretation != nullptr;
  split_collectives(std::move(transfers_), trace);
  impossible.strays = drop_strays();
  const auto sorter = [](auto& column) { return [&] { sort_nearly_sorted(column, kOuterFirst); }; };
  tbb::parallel_invoke(sorter(trace.calls), sorter(trace.operators), sorter(trace.kernels),
                       sorter(trace.other_tasks), sorter(trace.collectives), sorter(trace.queue));
  sort_nearly_sorted(trace.core_mhz, kByTime);
  apply_cores();
  trace.kinds = std::move(kinds_).take();
  for (const Arrow& launch : launches_) {
    if (Work* work = target_of(launch)) {
      work->launch_ns = launch.time_ns;
      work->launch_thread = launch.thread;
    }
  }
  if (trace.is_for_answers) impossible.overlong_kernels = cut_overlong_kernels(trace);
  trace.vendors_computing_ns = covered_ns(trace.kernels);
  if (trace.is_for_answers) {
    count_unnamed_tasks(trace);
    link_replays(trace);
  }
  for (Work& task : trace.other_tasks) task.op = kNoRow;
  link_operators();
  trace.steps = steps_from_host();
  if (trace.steps.empty()) trace.steps = in_order(device_steps_);
  if (trace.is_for_answers) {
    count_communicating_kernels(*start_.interpretation, trace);
    tell_schedulers_apart(trace);
    align_host_clock(trace);
  }
  if (!wants(Detail::kContext)) release(trace.other_tasks);
  pass.next("find steps and layers");
  complete_steps(trace);
  return std::move(trace);
}

}  // namespace npuprof::inline model
