#include "analyse/answers/finding_tables.h"

#include "base/amounts.h"
#include "base/say.h"

namespace npuprof::inline analyse {
namespace {

Spot spot_of(const Trace& trace, const Diagnosis& found) {
  return {trace.rank_or_device(), found.evidence.front().span, found.peer_rank};
}

}  // namespace

Phrase show_range(double low_ns, double high_ns) {
  const std::string low = show_time(std::round(low_ns)), high = show_time(std::round(high_ns));
  return low == high ? Phrase() : say("{} to {}", low, high);
}

AnswerTable finding_table(const Trace& trace, std::span<const Diagnosis> ranked) {
  AnswerTable table{{for_programs("kind", Unit::kWord), for_programs("pattern", Unit::kWord),
                     field("gain_us_per_step", "Gain in a step", Unit::kTime), field("", "Range"),
                     for_programs("gain_low_us_per_step", Unit::kTime),
                     for_programs("gain_high_us_per_step", Unit::kTime),
                     field("at_stake_us", "At stake in all", Unit::kTime), field("summary", "What"),
                     for_programs("advice"), for_programs("assumption"),
                     for_programs("kernels_per_step", Unit::kNumber),
                     for_programs("kernel_us_per_step", Unit::kTime),
                     for_programs("host_us", Unit::kTime), for_programs("bytes", Unit::kBytes),
                     for_programs("source"), for_programs("peer_rank", Unit::kCount),
                     for_programs("events")}};
  const double step_ns = share_of(trace.split.total_ns(), trace.periods().size());
  for (const Diagnosis& each : ranked) {
    AnswerRow& row = table.add(
        {each.kind, each.pattern, each.gain_ns, show_range(each.least_gain_ns, each.most_gain_ns),
         each.least_gain_ns, each.most_gain_ns, each.at_stake_ns, each.summary, each.advice,
         each.assumption, each.kernels_per_step, each.kernel_ns_per_step, each.host_ns, each.bytes,
         each.source, each.peer_rank, each.evidence});
    row.spot = spot_of(trace, each);
    const double likely = std::min(1.0, share_of(each.gain_ns, step_ns));
    row.bar = {likely, 0, std::min(1.0, share_of(each.most_gain_ns, step_ns)) - likely};
    row.detail = each.advice;
  }
  return table;
}

AnswerTable plan_table(const Trace& trace, std::span<const PlanStep> plan,
                       const ReplayCheck& replay) {
  AnswerTable table{{field("position", "No.", Unit::kCount), field("change", "Change"),
                     for_programs("kind", Unit::kWord), for_programs("pattern", Unit::kWord),
                     field("gain_us_per_step", "Further gain", Unit::kTime),
                     field("step_us", "Step after it", Unit::kTime), field("", "Range"),
                     for_programs("step_low_us", Unit::kTime),
                     for_programs("step_high_us", Unit::kTime), for_programs("advice"),
                     for_programs("assumption")}};
  double before_ns = replay.replayed_ns;
  for (const auto& [found, step] : plan) {
    AnswerRow& row = table.add({table.rows.size() + 1, found->action, found->kind, found->pattern,
                                before_ns - step.likely_ns, step.likely_ns,
                                show_range(step.low_ns, step.high_ns), step.low_ns, step.high_ns,
                                found->advice, found->assumption});
    row.spot = spot_of(trace, *found);
    row.bar = {share_of(step.likely_ns, replay.replayed_ns),
               share_of(before_ns - step.likely_ns, replay.replayed_ns)};
    row.detail = say("{}. {}", found->summary, found->advice);
    before_ns = step.likely_ns;
  }
  return table;
}

AnswerTable gap_table(const Trace& trace, std::span<const ExplainedGap> gaps) {
  AnswerTable table{{field("duration_us", "Length", Unit::kTime),
                     field("start_ns", "At", Unit::kMoment), field("cause", "Cause", Unit::kWord),
                     field("behind", "Behind it"), field("next", "Next")}};
  for (const ExplainedGap& gap : gaps) {
    table
        .add({gap.duration_ns(), gap.span.start_ns,
              say(kGapCauseNames[static_cast<size_t>(gap.cause)]), gap.behind,
              trace.strings.view(gap.next)})
        .spot = {trace.rank_or_device(), gap.span};
  }
  return table;
}

}  // namespace npuprof::inline analyse
