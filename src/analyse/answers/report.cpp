#include "analyse/answers/report.h"

#include <tbb/parallel_invoke.h>

#include <algorithm>

#include "analyse/answers/finding_tables.h"
#include "analyse/answers/groups.h"
#include "analyse/answers/host_context.h"
#include "analyse/answers/model_tables.h"
#include "base/amounts.h"
#include "base/say.h"
#include "base/statistics.h"
#include "base/timings.h"
#include "model/trace/coverage.h"
#include "model/trace/steps.h"

namespace npuprof::inline analyse {
namespace {

constexpr size_t kMaxGroups = 20, kMaxSteps = 200, kMaxReadings = 400, kMaxModules = 60,
                 kMaxRows = 256;

// The highest reading of each interval is kept, so that the peak survives.
Column<Reading> thinned(const Column<Reading>& readings) {
  const size_t stride = readings.size() / kMaxReadings + 1;
  Column<Reading> few;
  for (size_t row = 0; row < readings.size(); row += stride) {
    const auto part = std::span(readings).subspan(row, std::min(stride, readings.size() - row));
    few.push_back(std::ranges::max(part, {}, &Reading::value));
  }
  return few;
}

AnswerTable collective_types(const Trace& trace) {
  struct Sum {
    StringId type;
    size_t count = 0;
    double total_ns = 0, bytes = 0;
    std::optional<double> waited_ns = {};
  };
  std::vector<Sum> sums;
  absl::flat_hash_map<StringId, size_t> rows;
  for (const CollectiveRun& run : trace.collectives) {
    const auto [row, is_new] = rows.try_emplace(run.type, sums.size());
    Sum& sum = is_new ? sums.emplace_back(Sum{run.type}) : sums[row->second];
    ++sum.count;
    sum.total_ns += static_cast<double>(run.duration_ns());
    sum.bytes += static_cast<double>(run.bytes);
    if (run.waited_ns)
      sum.waited_ns = sum.waited_ns.value_or(0) + static_cast<double>(*run.waited_ns);
  }
  std::ranges::stable_sort(sums, std::greater(), &Sum::total_ns);
  AnswerTable table{{field("type", "Type"), field("count", "Count", Unit::kCount),
                     field("total_us", "Total", Unit::kTime),
                     field("waited_us", "Waiting", Unit::kTime),
                     field("bytes", "Data", Unit::kBytes)}};
  for (const Sum& sum : std::span(sums).first(std::min(sums.size(), kMaxGroups))) {
    const double waited_ns = sum.waited_ns.value_or(0);
    table
        .add({trace.strings.view(sum.type), sum.count, sum.total_ns, sum.waited_ns,
              sum.bytes > 0 ? Value(sum.bytes) : Value()})
        .bar = {share_of(sum.total_ns - waited_ns, sums.front().total_ns),
                share_of(waited_ns, sums.front().total_ns)};
  }
  return table;
}

AnswerTable peers_of(const Trace& trace) {
  std::vector<GroupTime> groups = sum_groups(trace);
  infer_peer_ranks(std::array{RankGroups{trace.rank_or_device(), &groups}});
  AnswerTable table = peer_table();
  add_peer_rows(trace.rank_or_device(), groups, table);
  return table;
}

bool lacks(const Trace& trace, std::string_view key) {
  return std::ranges::count(trace.lacks, key, &Lack::key) > 0;
}

// An option is never advised if the recording had it on, or if only this form of export lacks its
// data.
AnswerTable unanswered_questions(const Trace& trace) {
  AnswerTable table{{field("question", "To learn"), field("msprof_option", "With msprof"),
                     field("framework_option", "With a framework")}};
  if (trace.is_gpu) return table;
  const auto add = [&](bool applies, Phrase question, std::string_view msprof,
                       std::string_view framework) {
    if (applies) table.add({std::move(question), msprof, framework});
  };
  const RecordedOptions& on = trace.options;
  if (trace.kernels.empty()) {
    add(!on.tasks && !lacks(trace, "kernels"), say("which kernels ran"), "--task-time=on",
        "activities with NPU");
    return table;
  }
  // Only level 1 records block counts, also of kernels that report no shapes.
  const auto is_of_level1 = [](const KernelKind& kind) {
    return kind.inputs.shapes != StringId::kNotAvailable || kind.blocks > 0;
  };
  add(!on.level1 && !lacks(trace, "shapes") && std::ranges::none_of(trace.kinds, is_of_level1),
      say("shapes, FLOP rates and bandwidth"), "--task-time=l1", "profiler_level=Level1");
  add(!on.pipe_counters && !lacks(trace, "shapes") &&
          std::ranges::none_of(trace.kernels,
                               [](const Work& kernel) { return kernel.shares.are_known(); }),
      say("what bounds each kernel"), "--aic-metrics=PipeUtilization",
      "aic_metrics=PipeUtilization");
  add(!on.calls && !lacks(trace, "calls") && trace.calls.empty(),
      say("the host calls behind idle time"), "--ascendcl=on --runtime-api=on",
      "activities with NPU");
  add(!on.device_memory && !lacks(trace, "memory") && !trace.memory.peak, say("memory at its peak"),
      "--sys-hardware-mem=on", "profile_memory=True");
  return table;
}

std::vector<Phrase> caveats_of(const Trace& trace) {
  std::vector<Phrase> caveats;
  if (!trace.part.empty())
    caveats.push_back(say("This export is only a part of its recording ({}).", trace.part));
  Phrase lacking;
  for (const Lack& lack : trace.lacks) {
    if (lack.key != "tracks" && lack.key != "links")
      lacking.append(say(lack.description), {"; ", "；"});
  }
  if (!lacking.empty()) caveats.push_back(say("This export cannot hold {}.", lacking));
  if (trace.host_ahead_ns >= kSameTimeNs) {
    caveats.push_back(
        say("The host's clock was {} ahead of the device's, by estimate; host times are corrected "
            "for that.",
            show_time(trace.host_ahead_ns)));
  }
  const auto is_unnamed = [](const KernelKind& kind) { return kind.role == KernelRole::kUnnamed; };
  if (std::ranges::any_of(trace.kinds, is_unnamed)) {
    const auto count = std::ranges::count_if(
        trace.kernels, [&](const Work& kernel) { return is_unnamed(trace.kind_of(kernel)); });
    caveats.push_back(
        say("{} ran without a recorded name, as in a graph that was captured before the recording. "
            "They count as computing.",
            how_many(count, "{} kernels")));
  }
  if (const auto count = std::ranges::count(trace.collectives, true, &CollectiveRun::is_kernel);
      count > 0)
    caveats.push_back(say("{} that exchange data with other ranks count as communication.",
                          how_many(count, "{} kernels")));
  return caveats;
}

bool has_work(const Trace& trace) {
  return !trace.steps.empty() && trace.step_origin != StepOrigin::kRecorded;
}

void add_findings(const Trace& trace, RankDetails& details) {
  details.findings = finding_table(trace, {});
  details.plan = plan_table(trace, {}, {});
  details.gaps = gap_table(trace, {});
  details.typical_layer = typical_layer_table(trace, {});
  if (!has_work(trace)) return;
  const Evidence evidence(trace);
  std::vector<Diagnosis> found = diagnose(evidence);
  rank_by_gain(evidence, found);
  details.replay = {evidence.graph.steps, evidence.graph.recorded_step_ns(),
                    Scenario(evidence.graph).play()};
  details.findings = finding_table(trace, found);
  details.plan = plan_table(trace, make_plan(evidence.graph, found), *details.replay);
  details.gaps = gap_table(trace, evidence.gaps.largest);
  for (size_t cause = 0; cause < kGapCauseNames.size(); ++cause) {
    details.idle_ns[cause] = evidence.gaps.by_cause[cause].total_ns;
    details.before_first_work_ns[cause] = evidence.gaps.by_cause[cause].before_first_work_ns;
  }
  std::vector<Matches> fusible = find_matches(trace, evidence.graph.window, evidence.graph.steps);
  std::erase_if(fusible, [&](const Matches& each) {
    return std::ranges::count(found, each.pattern->key, &Diagnosis::pattern) == 0;
  });
  details.typical_layer = typical_layer_table(trace, fusible);
}

void add_steps(const Trace& trace, RankDetails& details) {
  details.repetitions = trace.repetitions.size();
  details.prefill_steps =
      static_cast<size_t>(std::ranges::count(trace.steps, StepPhase::kPrefill, &TraceStep::phase));
  details.added_steps =
      static_cast<size_t>(std::ranges::count(trace.steps, true, &TraceStep::is_inferred));
  details.outside_steps_ns = trace.split.total_ns();
  for (const TraceStep& step : trace.steps) details.outside_steps_ns -= step.split.total_ns();
  std::vector<int64_t> lengths_ns;
  for (const TraceStep* step : comparable_steps(trace))
    lengths_ns.push_back(step->split.total_ns());
  std::ranges::sort(lengths_ns);
  if (!lengths_ns.empty()) details.median_step_ns = lengths_ns[lengths_ns.size() / 2];
  details.steps = step_table(trace, kMaxSteps);
  details.phases = phase_table(trace);
  details.layers = layer_kind_table(trace);
  details.outside_layers = outside_layers_table(trace, kMaxGroups);
}

RankDetails details_of(const Trace& trace, Peaks given) {
  RankDetails details;
  const Peaks peaks = details.peaks = peaks_of(trace, given);
  tbb::parallel_invoke(
      [&] { add_findings(trace, details); },
      [&] { details.kernels_by_type = top_kernels(trace, GroupBy::kType, peaks, kMaxGroups); },
      [&] {
        add_steps(trace, details);
        details.kernels_by_shape = top_kernels(trace, GroupBy::kShape, peaks, kMaxGroups);
        details.kernels_by_phase = details.prefill_steps > 0
                                       ? top_kernels(trace, GroupBy::kPhase, peaks, 2 * kMaxGroups)
                                       : details.kernels_by_shape.first(0);
        details.utilisation = utilisation_of(trace, peaks);
      },
      [&] { details.modules = HostContext(trace).sum(kMaxModules); },
      [&] { details.unanswered = unanswered_questions(trace); });
  details.typical_layer = details.typical_layer.first(kMaxRows);
  details.collectives = collective_types(trace);
  details.peers = peers_of(trace).first(kMaxRows);
  const MemoryUse& memory = trace.memory;
  details.memory = {thinned(memory.allocated),
                    thinned(memory.reserved),
                    thinned(memory.of_process),
                    memory.peak,
                    memory.holders,
                    memory.modules,
                    memory.unreleased};
  return details;
}

Table all_gaps(const Trace& trace) {
  const auto gaps = std::make_shared<Column<Gap>>();
  if (has_work(trace)) *gaps = list_gaps(trace, HostActivity(trace));
  return {"gaps",
          {{"start_ns"}, {"duration_us"}, {"cause"}, {"next"}, {"step"}},
          gaps->size(),
          [&trace, gaps](size_t row, RowBuilder out) {
            const Gap& gap = (*gaps)[row];
            const TraceStep* step = step_at(trace.steps, gap.span.start_ns);
            out.add(gap.span.start_ns, Duration{gap.duration_ns()},
                    Text(std::string_view(kGapCauseNames[static_cast<size_t>(gap.cause)])),
                    trace.strings[gap.next],
                    step == nullptr || step->id.empty() ? Cell() : Cell(Text(step->id)));
          }};
}

Table all_layers(const Trace& trace) {
  const auto passes = std::make_shared<Column<LayerPass>>(list_layer_passes(trace));
  return {"layers",
          {{"layer"},
           {"start_ns"},
           {"duration_us"},
           {"computing_us"},
           {"kernels"},
           {"step"},
           {"phase"},
           {"pass"}},
          passes->size(),
          [&trace, passes](size_t row, RowBuilder out) {
            const LayerPass& pass = (*passes)[row];
            const TraceStep& step = *step_at(trace.steps, pass.span.start_ns);
            const auto or_null = [](Text word) {
              return word.view().empty() ? Cell() : Cell(word);
            };
            out.add(pass.place.layer, pass.span.start_ns,
                    Duration{pass.span.end_ns - pass.span.start_ns}, Duration{pass.computing_ns},
                    pass.kernels, or_null(Text(step.id)), or_null(name_of(step.phase)),
                    or_null(name_of(pass.place.pass)));
          }};
}

template <AnswerTable RankDetails::*Member>
Table of_findings(const Trace& trace) {
  RankDetails details;
  add_findings(trace, details);
  return as_table("", details.*Member);
}

template <GroupBy Grouping>
Table all_groups(const Trace& trace) {
  return as_table("", top_kernels(trace, Grouping, peaks_of(trace, {}), SIZE_MAX));
}

constexpr auto kAnswerTables = std::to_array<TraceTable>(
    {{"findings", of_findings<&RankDetails::findings>},
     {"plan", of_findings<&RankDetails::plan>},
     {"gaps", all_gaps},
     {"layers", all_layers},
     {"typical_layer", of_findings<&RankDetails::typical_layer>},
     {"phases", [](const Trace& trace) { return as_table("", phase_table(trace)); }},
     {"modules", [](const Trace& trace) { return as_table("", HostContext(trace).sum(SIZE_MAX)); }},
     {"stacks", [](const Trace& trace) { return as_table("", HostContext(trace).fold_stacks()); }},
     {"peers", [](const Trace& trace) { return as_table("", peers_of(trace)); }},
     {"kernels_by_type", all_groups<GroupBy::kType>},
     {"kernels_by_shape", all_groups<GroupBy::kShape>}});

constexpr auto kReportTables =
    std::to_array<ReportTable>({{"findings", &RankDetails::findings},
                                {"plan", &RankDetails::plan},
                                {"steps", &RankDetails::steps},
                                {"phases", &RankDetails::phases},
                                {"layers", &RankDetails::layers},
                                {"typical_layer", &RankDetails::typical_layer},
                                {"outside_layers", &RankDetails::outside_layers},
                                {"kernels_by_type", &RankDetails::kernels_by_type},
                                {"kernels_by_shape", &RankDetails::kernels_by_shape},
                                {"kernels_by_phase", &RankDetails::kernels_by_phase},
                                {"collectives", &RankDetails::collectives},
                                {"peers", &RankDetails::peers},
                                {"gaps", &RankDetails::gaps},
                                {"modules", &RankDetails::modules},
                                {"unanswered", &RankDetails::unanswered}});

}  // namespace

std::span<const ReportTable> report_tables() { return kReportTables; }
std::span<const TraceTable> answer_tables() { return kAnswerTables; }

RankReport report_rank(const Trace& trace, std::string path, bool with_details, Peaks given) {
  RankReport report{std::move(path),
                    trace.is_gpu ? "GPU" : trace.chip,
                    trace.rank_or_device(),
                    trace.device,
                    trace.span,
                    trace.split,
                    trace.kernels.size(),
                    trace.collectives.size(),
                    trace.steps.size(),
                    trace.step_origin,
                    first_event_ns(trace),
                    trace.host_ahead_ns,
                    trace.part,
                    trace.lacks,
                    caveats_of(trace)};
  const TimedPass pass("work out the answers");
  if (with_details) report.details = details_of(trace, given);
  return report;
}

}  // namespace npuprof::inline analyse
