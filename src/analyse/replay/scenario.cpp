#include "analyse/replay/scenario.h"

#include <algorithm>
#include <numeric>

namespace npuprof::inline analyse {
namespace {

// The host's time before a launch may hold other work. At most this many usual launches' worth of
// it belongs to the kernel.
constexpr double kMaxLaunchesPerKernel = 4;

double launching_ns(std::span<const StepGraph::HostEvent> events) {
  double ns = 0;
  for (const StepGraph::HostEvent& event : events) ns += event.is_outside_graph ? 0 : event.work_ns;
  return ns;
}

}  // namespace

void Scenario::scale_kernel(Row row, double factor) {
  if (const Row node = graph_->node_of_kernel(row); node != kNoRow)
    nodes_[node].duration_ns *= factor;
}

void Scenario::remove_kernel(Row row) {
  const Row index = graph_->node_of_kernel(row);
  if (index == kNoRow || std::exchange(nodes_[index].is_removed, true)) return;
  const StepGraph::Node& node = nodes_[index];
  if (node.launch == kNoRow || node.is_replayed) return;
  double& work_ns = events_[node.launch].work_ns;
  const double recorded_ns = graph_->events[node.launch].work_ns;
  const double own_ns = kMaxLaunchesPerKernel * graph_->usual_launch_ns;
  work_ns *= recorded_ns > own_ns ? 1 - own_ns / recorded_ns : 0;
}

void Scenario::shorten_collective(Row row, double ns) {
  const Row node = graph_->node_of_collective(row);
  if (node == kNoRow) return;
  nodes_[node].duration_ns = std::max(0.0, nodes_[node].duration_ns - ns);
  nodes_[node].skew_ns = std::max(0.0, nodes_[node].skew_ns - ns);
}

void Scenario::scale_stalls(GapCause cause, double factor) {
  for (StepGraph::HostEvent& event : events_) {
    event.stalls_ns[static_cast<size_t>(cause)] *= factor;
    if (event.why_it_waits == cause && factor == 0) event.awaits = kNoRow;
  }
  for (StepGraph::Node& node : nodes_) {
    if (node.kind == StepGraph::Node::kCopy && cause == GapCause::kCopy) node.duration_ns *= factor;
  }
}

void Scenario::scale_host(double factor) {
  for (StepGraph::HostEvent& event : events_) {
    event.work_ns *= factor;
    for (double& ns : event.stalls_ns) ns *= factor;
  }
}

void Scenario::scale_launches_in_steps(double factor) {
  for (StepGraph::HostEvent& event : events_) {
    if (!event.is_outside_graph) event.work_ns *= factor;
  }
}

void Scenario::scale_unexplained_waits(bool of_launched_work, double factor) {
  for (StepGraph::Node& node : nodes_) {
    if ((node.launch != kNoRow) == of_launched_work) node.unexplained_ns *= factor;
  }
}

double Scenario::play(std::vector<Interval>* times) const {
  std::vector<double> ends_ns(nodes_.size()), events_ns(events_.size());
  double host_ns = 0, last_ns = 0;
  size_t next_event = 0;
  // All ranks get the change, so their hosts drift apart as much less as they launch less.
  const double recorded_ns = launching_ns(graph_->events);
  const double lost_skew =
      recorded_ns > 0 ? std::max(0.0, 1 - launching_ns(events_) / recorded_ns) : 0;
  for (size_t index = 0; index < nodes_.size(); ++index) {
    const StepGraph::Node& node = nodes_[index];
    for (; next_event < node.host_events_before; ++next_event) {
      const StepGraph::HostEvent& event = events_[next_event];
      if (event.awaits != kNoRow) host_ns = std::max(host_ns, ends_ns[event.awaits]);
      host_ns += std::reduce(event.stalls_ns.begin(), event.stalls_ns.end(), event.work_ns);
      events_ns[next_event] = host_ns;
    }
    double start_ns = 0;
    for (const Row other : node.after) {
      if (other != kNoRow) start_ns = std::max(start_ns, ends_ns[other]);
    }
    start_ns += node.unexplained_ns + (node.is_removed || index == 0 ? 0 : node.spacing_ns);
    if (node.launch != kNoRow)
      start_ns = std::max(start_ns, events_ns[node.launch] + node.latency_ns);
    ends_ns[index] = start_ns + (node.is_removed ? 0 : node.duration_ns - lost_skew * node.skew_ns);
    if (times != nullptr) times->push_back({std::llround(start_ns), std::llround(ends_ns[index])});
    if (node.kind != StepGraph::Node::kCopy)
      last_ns = std::max(last_ns, graph_->ends_at_last_node ? start_ns : ends_ns[index]);
  }
  return last_ns / graph_->steps;
}

Prediction predict(const StepGraph& graph, std::span<const Change> changes) {
  const auto play = [&](Outlook outlook) {
    Scenario scenario(graph);
    for (const Change& change : changes) change(scenario, outlook);
    return scenario.play();
  };
  const double likely_ns = play(Outlook::kLikely);
  if (changes.empty()) return {likely_ns, likely_ns, likely_ns};
  return {likely_ns, std::min(likely_ns, play(Outlook::kGood)),
          std::max(likely_ns, play(Outlook::kPoor))};
}

}  // namespace npuprof::inline analyse
