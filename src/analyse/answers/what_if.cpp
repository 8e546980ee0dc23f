#include "analyse/answers/what_if.h"

#include <algorithm>
#include <set>

#include "analyse/answers/finding_tables.h"
#include "analyse/answers/named_type.h"
#include "analyse/fusion/patterns.h"
#include "base/amounts.h"
#include "base/error.h"
#include "base/say.h"

namespace npuprof::inline analyse {
namespace {

constexpr auto kRemedies = std::to_array<std::string_view>(
    {"launch_bound", "synchronisation", "data_loader", "gc", "compilation", "allocation", "copy",
     "late_rank", "exposed_communication", "small_collectives", "pipeline_bubble", "retransmission",
     "ai_cpu", "conversion", "lowered_clock", "fusion"});

void require_known(const std::string& remedy) {
  std::set<std::string_view> known(kRemedies.begin(), kRemedies.end());
  for (const Pattern& pattern : fusion_patterns()) known.insert(pattern.key);
  known.insert({undone_cast_pattern().key, repeated_run_pattern().key});
  if (!known.contains(remedy))
    throw UsageError(fmt::format("there is no change named \"{:.80}\"; choose from {}", remedy,
                                 fmt::join(known, ", ")));
}

Diagnosis scale_type(const Evidence& evidence, const std::string& type, double factor) {
  const Trace& trace = evidence.trace;
  const NamedType chosen(trace, type);
  const StepGraph& graph = evidence.graph;
  std::vector<Row> kernels;
  std::vector<std::pair<Row, double>> collectives;
  for (const StepGraph::Node& node : graph.nodes) {
    if (node.kind == StepGraph::Node::kKernel && chosen.has(trace.kernels[node.row]))
      kernels.push_back(node.row);
    if (node.kind == StepGraph::Node::kCollective && chosen.has(trace.collectives[node.row]))
      collectives.emplace_back(node.row, (1 - factor) * node.duration_ns);
  }
  if (kernels.empty() && collectives.empty())
    throw UsageError(fmt::format("--scale: rank {} ran no kernel or collective of the type {:.80}",
                                 trace.rank_or_device(), type));
  return {.kind = "scale",
          .action = say("{} takes {:g} times as long", type, factor),
          .change = [kernels, collectives, factor](Scenario& scenario, Outlook /*outlook*/) {
            for (const Row row : kernels) scenario.scale_kernel(row, factor);
            for (const auto& [row, ns] : collectives) scenario.shorten_collective(row, ns);
          }};
}

std::vector<PlayedWork> play_first_step(const Trace& trace, const StepGraph& graph,
                                        std::span<const Change> changes) {
  Scenario scenario(graph);
  for (const Change& change : changes) change(scenario, Outlook::kLikely);
  std::vector<Interval> times;
  scenario.play(&times);
  const std::vector<TraceStep>& steps = trace.periods();
  const auto first = std::ranges::find_if(
      steps, [&](const TraceStep& step) { return step.span.start_ns >= graph.window.start_ns; });
  const int64_t until_ns = first == steps.end() ? INT64_MAX : first->span.end_ns;
  std::vector<PlayedWork> played;
  for (size_t index = 0; index < times.size(); ++index) {
    const StepGraph::Node& node = graph.nodes[index];
    const Work& work = node.kind == StepGraph::Node::kKernel       ? trace.kernels[node.row]
                       : node.kind == StepGraph::Node::kCollective ? trace.collectives[node.row]
                                                                   : trace.other_tasks[node.row];
    if (work.start_ns >= until_ns) break;
    played.push_back({{work.start_ns - graph.window.start_ns, work.end_ns - graph.window.start_ns},
                      times[index],
                      node.kind});
  }
  return played;
}

}  // namespace

WhatIf what_if(const Trace& trace, std::string path, const WantedChanges& wanted) {
  std::ranges::for_each(wanted.remedies, require_known);
  if (trace.steps.empty() || trace.step_origin == StepOrigin::kRecorded)
    throw InputError(say("{}: has no kernels or collectives to replay", path));
  const Evidence evidence(trace);
  const StepGraph& graph = evidence.graph;
  const std::vector<Diagnosis> found = diagnose(evidence);
  const double replayed_ns = Scenario(graph).play();
  WhatIf answer{.path = std::move(path),
                .rank = trace.rank_or_device(),
                .replay = {graph.steps, graph.recorded_step_ns(), replayed_ns},
                .caveats = report_rank(trace, "", false).caveats};

  std::vector<Diagnosis> chosen;
  for (const Diagnosis& each : found) {
    const auto is_it = [&](const std::string& remedy) {
      return remedy == each.kind || remedy == each.pattern;
    };
    if (each.change && std::ranges::any_of(wanted.remedies, is_it)) chosen.push_back(each);
  }
  for (const std::string& remedy : wanted.remedies) {
    const auto is_it = [&](const Diagnosis& each) {
      return remedy == each.kind || remedy == each.pattern;
    };
    if (std::ranges::none_of(chosen, is_it))
      answer.caveats.push_back(
          say("This recording shows no {}, so nothing was changed for it.", remedy));
  }
  for (const auto& [type, factor] : wanted.scaled_types)
    chosen.push_back(scale_type(evidence, type, factor));
  if (wanted.host_speed) {
    chosen.push_back(
        {.kind = "host_speed",
         .action = say("The host is {:g} times as fast", *wanted.host_speed),
         .change = [factor = 1 / *wanted.host_speed](Scenario& scenario, Outlook /*outlook*/) {
           scenario.scale_host(factor);
         }});
  }
  if (std::ranges::all_of(graph.nodes,
                          [](const StepGraph::Node& node) { return node.launch == kNoRow; }))
    answer.caveats.push_back(
        say("No launches are recorded, so idle time stays as it is and changes to the host gain "
            "nothing."));
  if (!trace.collectives.empty())
    answer.caveats.push_back(say("All ranks are assumed to get the same changes."));

  answer.changes = {{field("change", "Change"), for_programs("kind", Unit::kWord),
                     for_programs("pattern", Unit::kWord),
                     field("gain_alone_us_per_step", "Gain alone", Unit::kTime),
                     field("step_us", "Step with those above", Unit::kTime), field("", "Range"),
                     for_programs("step_low_us", Unit::kTime),
                     for_programs("step_high_us", Unit::kTime), for_programs("assumption")}};
  std::vector<Change> changes;
  Prediction step = predict(graph, changes);
  for (const Diagnosis& each : chosen) {
    changes.push_back(each.change);
    step = predict(graph, changes);
    AnswerRow& row = answer.changes.add({each.action, each.kind, each.pattern,
                                         replayed_ns - predict(graph, {&each.change, 1}).likely_ns,
                                         step.likely_ns, show_range(step.low_ns, step.high_ns),
                                         step.low_ns, step.high_ns, each.assumption});
    row.detail = each.assumption;
    row.bar = {std::min(1.0, share_of(step.likely_ns, replayed_ns))};
  }
  answer.predicted_ns = step.likely_ns;
  answer.low_ns = step.low_ns;
  answer.high_ns = step.high_ns;
  answer.first_step_ns = graph.window.start_ns;
  answer.first_step = play_first_step(trace, graph, changes);

  std::vector<Diagnosis> ranked = found;
  rank_by_gain(evidence, ranked);
  for (const Diagnosis& each : ranked) {
    const std::string key(each.pattern.empty() ? each.kind : each.pattern);
    if (std::ranges::count(kRemedies, each.kind) > 0 &&
        std::ranges::count(answer.offers, key, &std::pair<std::string, Phrase>::first) == 0)
      answer.offers.emplace_back(key, each.action);
  }
  return answer;
}

}  // namespace npuprof::inline analyse
