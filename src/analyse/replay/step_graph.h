// The dependencies within some steps of one rank, and the cost of each piece of work. A Scenario
// (scenario.h) changes the costs and plays the steps again.
#pragma once

#include <array>
#include <vector>

#include "analyse/answers/host_activity.h"

namespace npuprof::inline analyse {

struct StepGraph {
  // A kernel, a collective or a copy. It starts once it is launched and its dependencies are done.
  struct Node {
    enum Kind : uint8_t { kKernel, kCollective, kCopy };
    Kind kind;
    Row row;              // In the trace's column of that kind.
    Row launch = kNoRow;  // Its host event.
    std::array<Row, 3> after = {kNoRow, kNoRow,
                                kNoRow};  // Nodes: on its own stream, and on others.
    Row host_events_before = 0;           // So many events came before its recorded start.
    bool is_replayed = false, is_removed = false;
    double duration_ns = 0;
    double skew_ns = 0;  // The part of a collective's duration in which it waited for other hosts.
    double latency_ns = 0;      // From its launch to its earliest start.
    double spacing_ns = 0;      // From the end of a dependency to its earliest start.
    double unexplained_ns = 0;  // It waited this much longer, for something that is not recorded.
  };

  // The host is one chain of events: launches, and the start and return of each blocking call.
  struct HostEvent {
    double work_ns = 0;  // From the event before, or from the end of what it awaits.
    std::array<double, kStallCauses> stalls_ns{};  // Likewise, in addition.
    Row awaits = kNoRow;                           // A node.
    GapCause why_it_waits = GapCause::kSynchronisation;
    bool is_outside_graph =
        false;  // It begins a step or follows a wait, so a graph keeps its cost.
  };

  // The trace must have kernels or collectives.
  StepGraph(const Trace& trace, const HostActivity& host);

  // These return kNoRow for work outside the window.
  Row node_of_kernel(Row row) const { return node_in(kernel_nodes, row - first_kernel); }
  Row node_of_collective(Row row) const {
    return node_in(collective_nodes, row - first_collective);
  }

  // All whole steps, or of a long recording those in the middle.
  Interval window{};
  double steps = 1;
  bool ends_at_last_node = false;  // That node is the first of the step after the window.
  std::vector<Node> nodes;         // In order of their recorded start.
  std::vector<HostEvent> events;
  double usual_launch_ns = 0;  // The host's work for one launch.
  Row first_kernel = 0, first_collective = 0;
  std::vector<Row> kernel_nodes, collective_nodes;

  double recorded_step_ns() const {
    return static_cast<double>(window.end_ns - window.start_ns) / steps;
  }

 private:
  static Row node_in(const std::vector<Row>& all, Row index) {
    return index < all.size() ? all[index] : kNoRow;
  }
};

}  // namespace npuprof::inline analyse
