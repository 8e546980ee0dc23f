// A recording shows when each thing happened, but only in part why. The dependencies are rebuilt
// so:
//
// - Work follows the work before it on its stream, and its own launch.
// - A collective follows the last kernel that was launched before it, which made its data.
// - Work that stood behind an event wait follows what had finished last on another stream. So does
//   work that started later than its stream and its launch explain.
// - A blocking call returns after the work that had finished last.
//
// All ordinary launches share one latency, and all queued work shares one spacing. Only a start
// that is far from what those two predict gets a cost of its own. So an unchanged replay does not
// copy the recorded times, and its error shows how well this model fits.
#include "analyse/replay/step_graph.h"

#include <algorithm>
#include <queue>

#include "base/statistics.h"
#include "model/trace/coverage.h"
#include "model/trace/names.h"
#include "model/trace/steps.h"

namespace npuprof::inline analyse {
namespace {

// A report plays the graph about a hundred times, so it takes only so many kernels' steps.
constexpr size_t kWantedKernels = 16'000, kMaxKernels = 100'000;
// Deviations up to these are jitter.
constexpr double kSpacingJitterNs = 2'000, kLatencyJitterNs = 5'000;
// Hosts that run the same program drift up to this far apart.
constexpr int64_t kHostSkewNs = 500'000;
// Collectives have streams of their own, one for each group, which not every input names.
constexpr uint64_t kFirstGroupStream = uint64_t{1} << 32;

using Node = StepGraph::Node;

struct RecordedWork {
  const Work* work;
  uint64_t stream;
  Node::Kind kind;
  Row row;
};

struct RecordedEvent {
  int64_t time_ns;
  const BlockingCall* returns_from = nullptr;
};

void choose_window(const Trace& trace, StepGraph& graph) {
  std::span<const TraceStep> steps = trace.periods();
  if (steps.size() > 1 && steps.front().is_partial) steps = steps.subspan(1);
  if (steps.size() > 1 && steps.back().is_partial) steps = steps.first(steps.size() - 1);
  const auto span_of = [&] {
    return Interval{steps.front().span.start_ns, steps.back().span.end_ns};
  };
  const size_t kernels = starting_in(trace.kernels, span_of()).size();
  if (kernels > kWantedKernels) {
    // An even number, since some jobs do more in every second step.
    const size_t count = std::min(
        steps.size(), std::max<size_t>(2, steps.size() * kWantedKernels / kernels / 2 * 2));
    steps = steps.subspan((steps.size() - count) / 2, count);
  }
  graph.window = span_of();
  graph.steps = static_cast<double>(steps.size());
  graph.ends_at_last_node = &steps.back() != &trace.periods().back();
  if (graph.window.start_ns == trace.span.start_ns)
    graph.window.start_ns = before_first_work(trace).start_ns;
  const std::span inside = starting_in(trace.kernels, graph.window);
  if (inside.size() <= kMaxKernels || inside[kMaxKernels].start_ns <= graph.window.start_ns) return;
  const double step_ns = graph.recorded_step_ns();
  graph.window.end_ns = inside[kMaxKernels].start_ns;
  graph.steps = static_cast<double>(graph.window.end_ns - graph.window.start_ns) / step_ns;
  graph.ends_at_last_node = true;
}

class GraphBuilder {
 public:
  GraphBuilder(const Trace& trace, const HostActivity& host, StepGraph& graph)
      : trace_(trace), host_(host), graph_(graph) {}

  void build() {
    list_work();
    list_events();
    graph_.nodes.reserve(work_.size());
    for (Row node = 0; node < work_.size(); ++node) {
      while (graph_.events.size() < events_.size() &&
             events_[graph_.events.size()].time_ns <= start_of(node)) {
        add_event();
      }
      add_node(node);
    }
    fit_latency_and_spacing();
    std::vector<double> costs_ns = {0};
    for (const StepGraph::HostEvent& event : graph_.events) costs_ns.push_back(event.work_ns);
    graph_.usual_launch_ns = percentile(costs_ns, 50);
  }

 private:
  int64_t start_of(Row node) const { return work_[node].work->start_ns; }
  int64_t end_of(Row node) const { return work_[node].work->end_ns; }
  int64_t launch_of(Row node) const { return work_[node].work->launch_ns; }

  void list_work() {
    const Interval inclusive{graph_.window.start_ns, graph_.window.end_ns + 1};
    const auto row_in = [](const auto& all, const auto& item) {
      return static_cast<Row>(&item - all.data());
    };
    const std::span kernels = starting_in(trace_.kernels, inclusive);
    const std::span collectives = starting_in(trace_.collectives, inclusive);
    if (!kernels.empty()) graph_.first_kernel = row_in(trace_.kernels, kernels.front());
    if (!collectives.empty())
      graph_.first_collective = row_in(trace_.collectives, collectives.front());
    graph_.kernel_nodes.resize(kernels.size());
    graph_.collective_nodes.resize(collectives.size());
    for (const Work& kernel : kernels) {
      work_.push_back({&kernel, kernel.stream, Node::kKernel, row_in(trace_.kernels, kernel)});
      event_waits_.try_emplace(kernel.stream);
    }
    for (const CollectiveRun& run : collectives) {
      const uint64_t stream = run.is_kernel || trace_.is_gpu
                                  ? run.stream
                                  : kFirstGroupStream + static_cast<Row>(run.group);
      work_.push_back({&run, stream, Node::kCollective, row_in(trace_.collectives, run)});
    }
    // Tasks on other streams than the kernels' are parts of collectives.
    absl::flat_hash_map<Row, std::pair<bool, bool>> meanings;  // It copies; it waits.
    for (const Work& task : starting_in(trace_.other_tasks, graph_.window)) {
      const auto waits = event_waits_.find(task.stream);
      if (waits == event_waits_.end()) continue;
      const auto [meaning, is_new] = meanings.try_emplace(task.kind);
      const std::string_view name = trace_.strings.view(static_cast<StringId>(task.kind));
      if (is_new) meaning->second = {is_copy_task(name), mentions(name, "wait")};
      if (meaning->second.first)
        work_.push_back({&task, task.stream, Node::kCopy, row_in(trace_.other_tasks, task)});
      if (meaning->second.second) waits->second.push_back(task.start_ns);
    }
    std::ranges::stable_sort(work_, {},
                             [](const RecordedWork& each) { return each.work->start_ns; });
  }

  // What the host did before the window is over when the window begins.
  void list_events() {
    const auto is_inside = [&](int64_t ns) {
      return ns > graph_.window.start_ns && ns <= graph_.window.end_ns;
    };
    for (const RecordedWork& each : work_) {
      if (is_inside(each.work->launch_ns)) events_.push_back({each.work->launch_ns});
    }
    const auto& calls = host_.blocking_calls();
    for (auto call = std::ranges::upper_bound(calls, graph_.window.start_ns, {}, &HostSpan::end_ns);
         call != calls.end() && is_inside(call->end_ns); ++call) {
      if (is_inside(call->start_ns)) events_.push_back({call->start_ns});
      events_.push_back({call->end_ns, &*call});
    }
    const auto order = [](const RecordedEvent& each) {
      return std::pair(each.time_ns, each.returns_from == nullptr);
    };
    std::ranges::stable_sort(events_, {}, order);
    const auto is_same = [&](const RecordedEvent& a, const RecordedEvent& b) {
      return order(a) == order(b);
    };
    events_.erase(std::unique(events_.begin(), events_.end(), is_same), events_.end());
  }

  void finish_until(int64_t time_ns) {
    for (; !running_.empty() && running_.top().first <= time_ns + kSameTimeNs; running_.pop()) {
      const Row node = running_.top().second;
      if (finished_[0] != kNoRow && work_[finished_[0]].stream != work_[node].stream)
        finished_[1] = finished_[0];
      finished_[0] = node;
      if (work_[node].kind == Node::kKernel) finished_kernels_.push_back(node);
    }
  }

  void add_event() {
    const size_t index = graph_.events.size();
    const RecordedEvent& recorded = events_[index];
    StepGraph::HostEvent& event = graph_.events.emplace_back();
    int64_t ready_ns = index == 0 ? graph_.window.start_ns : events_[index - 1].time_ns;
    if (const BlockingCall* call = recorded.returns_from) {
      finish_until(recorded.time_ns);
      const Row last = finished_[0];
      if (last != kNoRow &&
          (call->cause == GapCause::kSynchronisation || end_of(last) > call->start_ns)) {
        event.awaits = last;
        event.why_it_waits = call->cause;
        ready_ns = std::clamp(end_of(last), ready_ns, recorded.time_ns);
      }
    }
    std::array<int64_t, kStallCauses> stalls_ns{};
    event.work_ns =
        static_cast<double>(recorded.time_ns - ready_ns -
                            host_.add_stalls({ready_ns, recorded.time_ns}, stalls_ns, stall_));
    std::ranges::copy(stalls_ns, event.stalls_ns.begin());
    event.is_outside_graph = index == 0 || graph_.events[index - 1].awaits != kNoRow;
  }

  // Returns whether the stream met an event wait since the work before.
  bool follows_event_wait(Row node, Row before) const {
    const auto waits = event_waits_.find(work_[node].stream);
    if (waits == event_waits_.end()) return false;
    const auto first =
        std::ranges::upper_bound(waits->second, before == kNoRow ? 0 : start_of(before));
    return first != waits->second.end() && *first <= start_of(node);
  }

  Row kernel_that_feeds(Row collective) const {
    const int64_t launch_ns = launch_of(collective);
    const auto later = std::ranges::partition_point(finished_kernels_, [&](Row kernel) {
      return launch_ns == kNoTime || launch_of(kernel) <= launch_ns;
    });
    return later == finished_kernels_.begin() ? kNoRow : later[-1];
  }

  void add_node(Row index) {
    const RecordedWork& recorded = work_[index];
    finish_until(start_of(index));
    Node& node = graph_.nodes.emplace_back(Node{recorded.kind, recorded.row});
    node.host_events_before = static_cast<Row>(graph_.events.size());
    node.is_replayed = recorded.work->is_replayed;
    node.duration_ns = static_cast<double>(recorded.work->duration_ns());
    if (launch_of(index) > graph_.window.start_ns && node.host_events_before > 0) {
      const auto later =
          std::ranges::upper_bound(events_, launch_of(index), {}, &RecordedEvent::time_ns);
      node.launch =
          std::min(static_cast<Row>(later - events_.begin()), node.host_events_before) - 1;
      // One graph would hold all repetitions of a loop, but only one step.
      const TraceStep* step = step_at(trace_.steps, start_of(index));
      if (step != nullptr && step->span.start_ns == start_of(index))
        graph_.events[node.launch].is_outside_graph = true;
    }
    Row& last_on_stream = last_on_streams_.try_emplace(recorded.stream, kNoRow).first->second;
    node.after[0] = last_on_stream;
    const Row elsewhere = finished_[0] != kNoRow && work_[finished_[0]].stream == recorded.stream
                              ? finished_[1]
                              : finished_[0];
    if (elsewhere != kNoRow) {
      const int64_t explained_ns =
          std::max(launch_of(index), last_on_stream == kNoRow ? kNoTime : end_of(last_on_stream));
      const bool was_launched_before =
          launch_of(index) == kNoTime || launch_of(elsewhere) <= launch_of(index);
      if (end_of(elsewhere) > explained_ns ||
          (was_launched_before && follows_event_wait(index, last_on_stream))) {
        node.after[1] = elsewhere;
      }
    }
    if (recorded.kind == Node::kCollective) {
      node.after[2] = kernel_that_feeds(index);
      // With an empty queue, the host sets the pace on this rank, and so presumably on its peers.
      const int64_t waited_ns = trace_.collectives[recorded.row].waited_ns.value_or(0);
      if (node.launch != kNoRow && start_of(index) - launch_of(index) < kHostSkewNs &&
          waited_ns < kHostSkewNs)
        node.skew_ns = static_cast<double>(waited_ns);
    }
    if (last_on_stream == kNoRow || end_of(index) >= end_of(last_on_stream)) last_on_stream = index;
    if (recorded.kind == Node::kKernel)
      graph_.kernel_nodes[recorded.row - graph_.first_kernel] = index;
    if (recorded.kind == Node::kCollective)
      graph_.collective_nodes[recorded.row - graph_.first_collective] = index;
    running_.emplace(end_of(index), index);
  }

  // Both are measured from the window's start, which stands in where there is no dependency.
  double since_dependencies_ns(Row node) const {
    int64_t ready_ns = graph_.window.start_ns;
    for (const Row other : graph_.nodes[node].after) {
      if (other != kNoRow) ready_ns = std::max(ready_ns, end_of(other));
    }
    return static_cast<double>(start_of(node) - ready_ns);
  }
  double since_launch_ns(Row node) const {
    return graph_.nodes[node].launch == kNoRow
               ? INFINITY
               : static_cast<double>(start_of(node) - launch_of(node));
  }

  // Returns the mean of the values that lie within `jitter_ns` of their median.
  static double usual(std::vector<double> values_ns, double jitter_ns) {
    if (values_ns.empty()) return 0;
    const double median_ns = lower_median(values_ns);
    std::erase_if(values_ns, [&](double ns) { return std::abs(ns - median_ns) > jitter_ns; });
    return mean_of(values_ns);
  }

  void fit_latency_and_spacing() {
    std::vector<double> latencies_ns, spacings_ns;
    for (Row node = 0; node < work_.size(); ++node) {
      if (since_launch_ns(node) <= since_dependencies_ns(node))
        latencies_ns.push_back(since_launch_ns(node));
    }
    const double latency_ns = usual(latencies_ns, kLatencyJitterNs);
    const auto waited_for_launch = [&](Row node) {
      return since_launch_ns(node) - latency_ns <
             since_dependencies_ns(node) - kSpacingJitterNs / 2;
    };
    const auto is_ordinary = [&](Row node) {
      return std::abs(since_dependencies_ns(node)) <= kSpacingJitterNs;
    };
    for (Row node = 0; node < work_.size(); ++node) {
      if (!waited_for_launch(node) && is_ordinary(node))
        spacings_ns.push_back(since_dependencies_ns(node));
    }
    const double spacing_ns = usual(spacings_ns, 2 * kSpacingJitterNs);
    for (Row index = 0; index < work_.size(); ++index) {
      Node& node = graph_.nodes[index];
      const double since_launch = since_launch_ns(index);
      const bool is_own = waited_for_launch(index)
                              ? std::abs(since_launch - latency_ns) > kLatencyJitterNs
                              : since_launch < latency_ns;
      node.latency_ns = is_own ? since_launch : latency_ns;
      node.spacing_ns = spacing_ns;
      if (waited_for_launch(index) || is_ordinary(index)) continue;
      // Where streams are not recorded, kernels side by side seem to start before their dependency.
      const double rest_ns = since_dependencies_ns(index) - spacing_ns;
      (rest_ns < 0 ? node.spacing_ns : node.unexplained_ns) += rest_ns;
    }
  }

  const Trace& trace_;
  const HostActivity& host_;
  StepGraph& graph_;
  std::vector<RecordedWork> work_;     // Indexed like the graph's nodes.
  std::vector<RecordedEvent> events_;  // Indexed like the graph's events.
  absl::flat_hash_map<uint64_t, std::vector<int64_t>> event_waits_;  // Their starts, by stream.
  absl::flat_hash_map<uint64_t, Row> last_on_streams_;
  std::priority_queue<std::pair<int64_t, Row>, std::vector<std::pair<int64_t, Row>>, std::greater<>>
      running_;
  // The node that finished last, and the last before it on another stream.
  std::array<Row, 2> finished_ = {kNoRow, kNoRow};
  std::vector<Row> finished_kernels_;
  size_t stall_ = 0;
};

}  // namespace

StepGraph::StepGraph(const Trace& trace, const HostActivity& host) {
  choose_window(trace, *this);
  GraphBuilder(trace, host, *this).build();
}

}  // namespace npuprof::inline analyse
