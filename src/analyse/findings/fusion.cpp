// One finding for each pattern of kernels that could be fused, dropped or done once.
#include <algorithm>

#include "analyse/answers/host_context.h"
#include "analyse/findings/diagnosis.h"
#include "analyse/fusion/matches.h"
#include "base/amounts.h"
#include "base/say.h"
#include "model/trace/steps.h"

namespace npuprof::inline analyse {
namespace {

// What remains of one place once it is rewritten.
struct Rewrite {
  std::vector<Row> rows;
  double first_ns = 0, all_ns = 0, fused_ns = 0;  // With a `fused_ns` of 0, no kernel remains.
};

std::vector<Rewrite> rewrites_of(const Trace& trace, const Matches& matches) {
  std::vector<Rewrite> rewrites;
  const TraceStep* last_step = nullptr;
  for (const std::vector<Row>& rows : matches.places) {
    const Work& first = trace.kernels[rows.front()];
    const TraceStep* step = step_at(trace.steps, first.start_ns);
    const Remedy remedy = matches.pattern->remedy;
    if (std::exchange(last_step, step) != step && remedy == Remedy::kHoist) continue;
    Rewrite& rewrite =
        rewrites.emplace_back(Rewrite{rows, static_cast<double>(first.duration_ns())});
    double longest_ns = 0, in_products_ns = 0;
    for (const Row row : rows) {
      const auto ns = static_cast<double>(trace.kernels[row].duration_ns());
      rewrite.all_ns += ns;
      longest_ns = std::max(longest_ns, ns);
      if (matches.pattern->anchor == KernelClass::kSoftmax &&
          is_heavy(class_of_kernel(trace.type_of(trace.kernels[row]))))
        in_products_ns += ns;
    }
    if (remedy == Remedy::kFuse) rewrite.fused_ns = std::max(longest_ns, in_products_ns);
    if (remedy == Remedy::kHalve) rewrite.fused_ns = rewrite.all_ns / 2;
  }
  return rewrites;
}

Change change_of(std::vector<Rewrite> rewrites) {
  return [rewrites = std::move(rewrites)](Scenario& scenario, Outlook outlook) {
    for (const Rewrite& each : rewrites) {
      const double ns = std::min(each.all_ns, each.fused_ns * by_outlook(outlook, 2, 1, 0.5));
      if (ns > 0) scenario.scale_kernel(each.rows.front(), share_of(ns, each.first_ns));
      for (const Row row : std::span(each.rows).subspan(ns > 0 ? 1 : 0))
        scenario.remove_kernel(row);
    }
  };
}

Phrase assumption_of(Remedy remedy) {
  if (remedy == Remedy::kFuse)
    return say(
        "The fused kernel takes as long as the longest of them; the range is from twice to half of "
        "that.");
  if (remedy == Remedy::kHalve)
    return say("The fused kernels take half of the time, with one launch.");
  return say("Those kernels and their launches are removed.");
}

Diagnosis describe(const Evidence& evidence, const Matches& matches) {
  const Trace& trace = evidence.trace;
  const Pattern& pattern = *matches.pattern;
  Diagnosis found{
      .kind = "fusion",
      .action = say(pattern.action),
      .advice = say(trace.is_of_mindspore ? pattern.with_mindspore : pattern.with_torch),
      .assumption = assumption_of(pattern.remedy),
      .change = change_of(rewrites_of(trace, matches)),
      .pattern = pattern.key};
  double kernels = 0, kernel_ns = 0, idle_ns = 0;
  for (const std::vector<Row>& rows : matches.places) {
    for (const Row row : rows) {
      const Work& kernel = trace.kernels[row];
      ++kernels;
      kernel_ns += static_cast<double>(kernel.duration_ns());
      // A kernel that goes takes the wait for its launch with it. The first may follow a
      // collective.
      if (row != rows.front() || rows.size() == 1)
        idle_ns += static_cast<double>(
            std::max<int64_t>(0, kernel.start_ns - trace.kernels[row - (row > 0 ? 1 : 0)].end_ns));
    }
    const Work& first = trace.kernels[rows.front()];
    found.offer_evidence(trace.name_of(first), {first.start_ns, trace.kernels[rows.back()].end_ns});
    if (found.source.empty()) found.source = source_line(trace, first.op);
  }
  const double steps = evidence.graph.steps;
  found.kernels_per_step = kernels / steps;
  found.kernel_ns_per_step = kernel_ns / steps;
  found.at_stake_ns = std::min<int64_t>(
      std::llround((kernel_ns + idle_ns) / steps * static_cast<double>(trace.steps.size())),
      trace.split.total_ns());
  const Phrase what =
      matches.types.empty() ? say(pattern.what) : say("The run \"{}\"", matches.types);
  found.summary =
      say("{} takes {:.0f} kernels and {} in a step, in {}", what, *found.kernels_per_step,
          show_time(*found.kernel_ns_per_step),
          how_many(std::llround(static_cast<double>(matches.places.size()) / steps), "{} places"));
  if (!found.source.empty()) add_sentence(say("See {}.", found.source), found.advice);
  return found;
}

}  // namespace

void find_fusion_candidates(const Evidence& evidence, std::vector<Diagnosis>& all) {
  for (const Matches& matches :
       find_matches(evidence.trace, evidence.graph.window, evidence.graph.steps))
    all.push_back(describe(evidence, matches));
}

}  // namespace npuprof::inline analyse
