// Two recordings of the same job never take exactly the same time, so a difference alone does not
// show a change. Each step is treated as one sample of the time that an operator, a call or a total
// takes. Entries are matched by name, and a two-sample t-test at the 1% level says whether their
// means differ by more than the steps' own spread explains.
#include "analyse/answers/diff.h"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <cmath>

#include "analyse/gate/rise.h"
#include "base/amounts.h"
#include "base/say.h"
#include "base/timings.h"

namespace npuprof::inline analyse {
namespace {

// A change matters from this share of the entry's own time, and this share of the step.
constexpr double kLeastOwnShare = 0.01, kLeastShareOfStep = 0.001;
// A total that changes by this share is never called noise.
constexpr double kLargeShare = 0.03;

Verdict judge_change(const PerStep& before, const PerStep& after, double step_ns, bool is_total) {
  const double difference_ns = std::abs(after.mean_ns - before.mean_ns);
  if (difference_ns == 0) return Verdict::kNoise;
  const bool is_tested = before.steps + after.steps >= kMinSamplesToTest;
  if (is_tested && !differ_beyond_chance({before.steps, before.mean_ns, before.variance},
                                         {after.steps, after.mean_ns, after.variance}))
    return is_total && difference_ns > kLargeShare * step_ns ? Verdict::kUnclear : Verdict::kNoise;
  if (!is_tested) return Verdict::kUntested;
  if (difference_ns < kLeastOwnShare * before.mean_ns ||
      difference_ns < kLeastShareOfStep * step_ns)
    return Verdict::kNegligible;
  return after.mean_ns > before.mean_ns ? Verdict::kSlower : Verdict::kFaster;
}

Diff::OfAspect compare_times(const TimesByName& before, const TimesByName& after, double step_ns,
                             bool is_total) {
  Diff::OfAspect result;
  result.matched.reserve(std::min(before.size(), after.size()));
  for (const auto& [name, time] : before) {
    const auto other = after.find(name);
    if (other == after.end()) {
      result.unmatched.push_back({name, time, {}, Verdict::kOnlyBefore});
    } else {
      result.matched.push_back(
          {name, time, other->second, judge_change(time, other->second, step_ns, is_total)});
    }
  }
  for (const auto& [name, time] : after) {
    if (!before.contains(name)) result.unmatched.push_back({name, {}, time, Verdict::kOnlyAfter});
  }
  const auto comes_first = [](const Difference& a, const Difference& b) {
    const auto weight = [](const Difference& change) {
      return std::pair(change.verdict != Verdict::kNoise && change.verdict != Verdict::kNegligible,
                       std::abs(change.difference_ns()));
    };
    return weight(a) != weight(b) ? weight(a) > weight(b)
                                  : std::tie(a.verdict, a.name) < std::tie(b.verdict, b.name);
  };
  tbb::parallel_sort(result.matched, comes_first);
  tbb::parallel_sort(result.unmatched, comes_first);
  const auto matched_share = [&](PerStep Difference::*side) {
    double matched_ns = 0, unmatched_ns = 0;
    for (const Difference& change : result.matched) matched_ns += (change.*side).mean_ns;
    for (const Difference& change : result.unmatched) unmatched_ns += (change.*side).mean_ns;
    return 1 - share_of(unmatched_ns, matched_ns + unmatched_ns);
  };
  result.matched_before = matched_share(&Difference::before);
  result.matched_after = matched_share(&Difference::after);
  return result;
}

// The mean of all steps, scaled, is as certain as the mean of a step.
void make_totals(double repetitions, DiffSide& side) {
  const double factor = static_cast<double>(side.steps + side.warm_up) / repetitions;
  for (auto& times : side.times) {
    for (auto& entry : times) {
      entry.second.mean_ns *= factor;
      entry.second.mean_count *= factor;
      entry.second.variance *= factor * factor;
    }
  }
}

Phrase verdict_of(const Diff& diff, bool has_repetitions) {
  const Difference& step = diff.aspects.front().matched.front();
  const Phrase what = !diff.has_totals
                          ? (diff.before.work.is_loop ? say("a repetition") : say("a step"))
                      : has_repetitions ? say("a repetition")
                                        : say("the whole recording");
  const Phrase change =
      say("{} takes {} instead of {} ({:+.1f}%)", what, show_time(step.after.mean_ns),
          show_time(step.before.mean_ns), step.percent().value_or(0));
  switch (step.verdict) {
    case Verdict::kSlower:
      return say("Slower: {}.", change);
    case Verdict::kFaster:
      return say("Faster: {}.", change);
    case Verdict::kUnclear:
      return say("Unclear: {}, but the steps vary too much to be sure.", change);
    case Verdict::kUntested:
      return say("Untested: {}, but there are too few steps to tell that from noise.", change);
    default:
      return say("No change that matters: {}.", change);
  }
}

}  // namespace

Diff compare(DiffSide before, DiffSide after, std::optional<Repetitions> repetitions) {
  const TimedPass pass("compare the sides");
  Diff diff;
  diff.has_totals = repetitions || needs_totals(before.work, after.work);
  if (diff.has_totals) {
    make_totals(repetitions ? repetitions->before : 1, before);
    make_totals(repetitions ? repetitions->after : 1, after);
  }
  const bool is_mixed = before.is_gpu != after.is_gpu;
  const double step_ns = before.times.front()[kStepTotal].mean_ns;
  after.times.front().try_emplace(kStepTotal);
  for (size_t index = 0; index < kAspects; ++index) {
    const auto aspect = static_cast<Aspect>(index);
    const bool is_of_device =
        aspect == Aspect::kOperator || aspect == Aspect::kShape || aspect == Aspect::kApi;
    // Where only one side recorded modules or counters, every row would just say so.
    const bool is_optional = aspect == Aspect::kModule || aspect == Aspect::kCounter;
    if ((is_mixed && is_of_device) ||
        (is_optional && (before.times[index].empty() || after.times[index].empty())))
      continue;
    diff.aspects[index] =
        compare_times(before.times[index], after.times[index], step_ns, aspect == Aspect::kTotal);
  }
  std::ranges::sort(diff.aspects.front().matched, {}, [](const Difference& each) {
    return std::pair(each.name != kStepTotal, each.name);
  });
  if (is_mixed)
    diff.notes.push_back(say(
        "A GPU has other kernels and calls, so kernels are matched by the framework's operator."));
  if (diff.has_totals && !repetitions) {
    diff.notes.push_back(
        say("The sides have {} and {} inferred steps of different work, so only their totals were "
            "compared. Give --repetitions.",
            before.work.steps, after.work.steps));
  }
  if (before.warm_up + after.warm_up > 0)
    diff.notes.push_back(say("Slow first steps were taken as warm-up, and left out."));
  if (before.steps + after.steps < kMinSamplesToTest)
    diff.notes.push_back(say("Telling change from noise needs four steps in all."));
  diff.before = std::move(before);
  diff.after = std::move(after);
  diff.verdict = verdict_of(diff, repetitions.has_value());
  return diff;
}

}  // namespace npuprof::inline analyse
