// The steps of a StepGraph with some changes, played again.
#pragma once

#include <functional>
#include <span>

#include "analyse/replay/step_graph.h"

namespace npuprof::inline analyse {

class Scenario {
 public:
  // It must not outlive the graph.
  explicit Scenario(const StepGraph& graph)
      : graph_(&graph), nodes_(graph.nodes), events_(graph.events) {}

  const StepGraph& graph() const { return *graph_; }

  // Rows are the trace's. Those outside the graph's window are ignored.
  void scale_kernel(Row row, double factor);
  // The host no longer launches it either.
  void remove_kernel(Row row);
  void shorten_collective(Row row, double ns);

  // In these, `factor` is the share of the time that is left.
  void scale_stalls(GapCause cause, double factor);
  void scale_host(double factor);
  void scale_launches_in_steps(double factor);
  void scale_unexplained_waits(bool of_launched_work, double factor);

  // Returns the mean length of a step. `times` gets each node's, from the start of the window.
  double play(std::vector<Interval>* times = nullptr) const;

 private:
  const StepGraph* graph_;
  std::vector<StepGraph::Node> nodes_;
  std::vector<StepGraph::HostEvent> events_;
};

// An estimate's assumptions are loose, so a change is played with three of them.
enum class Outlook : uint8_t { kPoor, kLikely, kGood };
using Change = std::function<void(Scenario&, Outlook)>;

inline double by_outlook(Outlook outlook, double poor, double likely, double good) {
  return outlook == Outlook::kPoor ? poor : outlook == Outlook::kLikely ? likely : good;
}

// The mean length of a step. `low_ns` is at most `likely_ns`, and that at most `high_ns`.
struct Prediction {
  double likely_ns, low_ns, high_ns;
};
Prediction predict(const StepGraph& graph, std::span<const Change> changes);

}  // namespace npuprof::inline analyse
