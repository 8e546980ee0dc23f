// Something that costs time or memory that the job could save. Users know it as a finding.
#pragma once

#include <string>
#include <vector>

#include "analyse/answers/gaps.h"
#include "analyse/replay/scenario.h"

namespace npuprof::inline analyse {

struct Diagnosis {
  std::string_view kind;
  Phrase summary;     // The evidence.
  Phrase action;      // The change in a few words, for a plan.
  Phrase advice;      // How to make it.
  Phrase assumption;  // What the gain rests on.
  int64_t at_stake_ns = 0;
  std::vector<NamedSpan> evidence = {};  // The largest few events; at least one.
  Change change = {};                    // Empty for memory. It must not outlive the trace.

  // Only some kinds have these.
  std::string_view pattern = {};
  std::optional<double> kernels_per_step = {}, kernel_ns_per_step = {}, host_ns = {}, bytes = {};
  std::string source = {};  // The line of the user's program.
  std::optional<uint32_t> peer_rank = {};

  double at_stake_ns_per_step = 0;
  double gain_ns = 0, least_gain_ns = 0, most_gain_ns = 0;  // In a step, by the replay.

  // Keeps the longest few.
  void offer_evidence(std::string_view name, Interval span);
};

// What all the searches below look at. It must not outlive the trace.
struct Evidence {
  explicit Evidence(const Trace& its_trace);

  const Trace& trace;
  HostActivity host;
  Gaps gaps;
  StepGraph graph;
};

void find_idle_time(const Evidence& evidence, std::vector<Diagnosis>& all);
void find_costly_communication(const Evidence& evidence, std::vector<Diagnosis>& all);
void find_memory_waste(const Trace& trace, std::vector<Diagnosis>& all);
void find_fusion_candidates(const Evidence& evidence, std::vector<Diagnosis>& all);
void find_costly_kernels(const Evidence& evidence, std::vector<Diagnosis>& all);

// All of the above, however small, in no order and without gains.
std::vector<Diagnosis> diagnose(const Evidence& evidence);

// Leaves out what is negligible, works out the gains, and puts the largest gain first.
void rank_by_gain(const Evidence& evidence, std::vector<Diagnosis>& all);

struct PlanStep {
  const Diagnosis* diagnosis;
  Prediction step;  // With this change and all before it.
};
// Each step is the change that gains most after those before it.
std::vector<PlanStep> make_plan(const StepGraph& graph, std::span<const Diagnosis> ranked);

}  // namespace npuprof::inline analyse
