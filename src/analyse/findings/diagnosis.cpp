#include "analyse/findings/diagnosis.h"

#include <tbb/parallel_for.h>

#include <algorithm>

namespace npuprof::inline analyse {
namespace {

constexpr ptrdiff_t kMaxEvidence = 3;
constexpr size_t kMaxGapsKept = 10;
// A diagnosis is left out unless it concerns more than one part in this many of the total time.
constexpr int64_t kNegligibleTimeDivisor = 1000;
// A kernel pattern is worth rewriting only from this share of the computing time or of the step.
constexpr double kLeastShareToFuse = 0.02;
constexpr size_t kMaxPlanSteps = 5, kMaxPlanCandidates = 12;
constexpr double kLeastShareInPlan = 0.01;

}  // namespace

void Diagnosis::offer_evidence(std::string_view name, Interval span) {
  const auto length = [](const NamedSpan& each) { return each.span.end_ns - each.span.start_ns; };
  if (std::ssize(evidence) == kMaxEvidence &&
      span.end_ns - span.start_ns <= length(evidence.back()))
    return;
  evidence.insert(
      std::ranges::upper_bound(evidence, span.end_ns - span.start_ns, std::greater(), length),
      {std::string(name), span});
  if (std::ssize(evidence) > kMaxEvidence) evidence.pop_back();
}

Evidence::Evidence(const Trace& its_trace)
    : trace(its_trace),
      host(trace),
      gaps(find_gaps(trace, host, kMaxGapsKept)),
      graph(trace, host) {}

std::vector<Diagnosis> diagnose(const Evidence& evidence) {
  constexpr std::array kFinders = {find_idle_time, find_costly_communication,
                                   find_fusion_candidates, find_costly_kernels};
  std::array<std::vector<Diagnosis>, kFinders.size()> found;
  tbb::parallel_for(size_t{0}, kFinders.size(),
                    [&](size_t index) { kFinders[index](evidence, found[index]); });
  std::vector<Diagnosis> all;
  for (std::vector<Diagnosis>& some : found) std::ranges::move(some, std::back_inserter(all));
  find_memory_waste(evidence.trace, all);
  return all;
}

void rank_by_gain(const Evidence& evidence, std::vector<Diagnosis>& all) {
  const Trace& trace = evidence.trace;
  std::erase_if(all, [&](const Diagnosis& each) {
    return each.change && each.at_stake_ns <= trace.split.total_ns() / kNegligibleTimeDivisor;
  });
  const double step_ns = Scenario(evidence.graph).play();
  const auto steps = static_cast<double>(trace.periods().size());
  const bool has_all_steps = evidence.graph.steps >= steps;
  tbb::parallel_for(size_t{0}, all.size(), [&](size_t index) {
    Diagnosis& each = all[index];
    if (!each.change) return;
    const double at_stake_ns = each.at_stake_ns_per_step =
        static_cast<double>(each.at_stake_ns) / steps;
    const auto gain_ns = [&](double ns) { return std::clamp(step_ns - ns, 0.0, at_stake_ns); };
    const Prediction changed = predict(evidence.graph, {&each.change, 1});
    each.gain_ns = gain_ns(changed.likely_ns);
    each.least_gain_ns = gain_ns(changed.high_ns);
    each.most_gain_ns = gain_ns(changed.low_ns);
    // A rare stall may lie outside the steps that were played.
    if (!has_all_steps && each.most_gain_ns == 0) each.most_gain_ns = at_stake_ns;
  });
  std::erase_if(all, [&](const Diagnosis& each) {
    return each.kernel_ns_per_step && each.gain_ns < kLeastShareToFuse * step_ns &&
           *each.kernel_ns_per_step * steps <
               kLeastShareToFuse * static_cast<double>(trace.split.computing_ns);
  });
  std::ranges::stable_sort(all, std::greater(), [](const Diagnosis& each) {
    return std::tuple(std::llround(each.gain_ns), each.at_stake_ns);
  });
}

std::vector<PlanStep> make_plan(const StepGraph& graph, std::span<const Diagnosis> ranked) {
  std::vector<const Diagnosis*> candidates;
  for (const Diagnosis& each : ranked) {
    if (each.change && candidates.size() < kMaxPlanCandidates) candidates.push_back(&each);
  }
  std::vector<PlanStep> plan;
  std::vector<Change> changes;
  Scenario so_far(graph);
  double step_ns = so_far.play();
  const double least_gain_ns = kLeastShareInPlan * step_ns;
  while (plan.size() < kMaxPlanSteps && !candidates.empty()) {
    std::vector<double> steps_ns(candidates.size());
    tbb::parallel_for(size_t{0}, candidates.size(), [&](size_t index) {
      Scenario scenario = so_far;
      candidates[index]->change(scenario, Outlook::kLikely);
      steps_ns[index] = scenario.play();
    });
    // A change may also hide another's cause, as a host that runs ahead hides its own stalls. The
    // order counts only what each has at stake itself, so that a cause precedes such a detour.
    const auto own_gain_ns = [&](size_t index) {
      const double gain_ns = step_ns - steps_ns[index];
      return gain_ns <= least_gain_ns ? 0
                                      : std::min(gain_ns, candidates[index]->at_stake_ns_per_step);
    };
    size_t best = 0;
    for (size_t index = 1; index < candidates.size(); ++index)
      best = own_gain_ns(index) > own_gain_ns(best) ? index : best;
    if (own_gain_ns(best) == 0) break;
    step_ns = steps_ns[best];
    const auto chosen = candidates.begin() + static_cast<ptrdiff_t>(best);
    changes.push_back((*chosen)->change);
    changes.back()(so_far, Outlook::kLikely);
    plan.push_back({*chosen, predict(graph, changes)});
    candidates.erase(chosen);
  }
  return plan;
}

}  // namespace npuprof::inline analyse
