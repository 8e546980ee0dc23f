// Two recordings of the same job never take exactly the same time, so a difference alone does not
// show a change. Each step is treated as one sample of the time that an operator, a call or a total
// takes. Entries are matched by name, and a two-sample t-test at the 1% level says whether their
// means differ by more than the steps' own spread explains.
#include "analyse/answers/diff.h"

#include <algorithm>
#include <cmath>

#include "base/amounts.h"

namespace npuprof::inline analyse {
namespace {

// The t-test needs this many steps on both sides together.
constexpr int kMinStepsToTest = 4;

// Returns the value of Student's t that chance exceeds once in a hundred times, in either
// direction.
double critical_t(size_t degrees_of_freedom) {
  constexpr std::array kFew = {63.66, 9.92, 5.84, 4.60, 4.03, 3.71, 3.50, 3.36, 3.25};
  const double inverse = 1 / static_cast<double>(degrees_of_freedom);
  return degrees_of_freedom <= kFew.size() ? kFew[degrees_of_freedom - 1]
                                           : 2.576 + 4.92 * inverse + 10 * inverse * inverse;
}

// The variance of both sides is pooled, since recordings often have only three steps.
Verdict judge(const PerStep& before, const PerStep& after) {
  const auto a = static_cast<double>(before.steps);
  const auto b = static_cast<double>(after.steps);
  if (before.mean_ns == after.mean_ns) return Verdict::kNoise;
  if (a + b < kMinStepsToTest) return Verdict::kUntested;
  const double variance = ((a - 1) * before.variance + (b - 1) * after.variance) / (a + b - 2);
  const double difference = after.mean_ns - before.mean_ns;
  const double by_chance =
      critical_t(before.steps + after.steps - 2) * std::sqrt(variance * (1 / a + 1 / b));
  if (std::abs(difference) <= by_chance) return Verdict::kNoise;
  return difference > 0 ? Verdict::kSlower : Verdict::kFaster;
}

Diff::OfAspect compare_times(const std::map<std::string, PerStep>& before,
                             const std::map<std::string, PerStep>& after) {
  Diff::OfAspect result;
  for (const auto& [name, time] : before) {
    const auto other = after.find(name);
    if (other == after.end()) {
      result.unmatched.push_back({name, time, {}, Verdict::kOnlyBefore});
    } else {
      result.matched.push_back({name, time, other->second, judge(time, other->second)});
    }
  }
  for (const auto& [name, time] : after) {
    if (!before.contains(name)) result.unmatched.push_back({name, {}, time, Verdict::kOnlyAfter});
  }
  const auto matched_share = [&](PerStep Change::*side) {
    double matched_ns = 0;
    double unmatched_ns = 0;
    for (const Change& change : result.matched) matched_ns += (change.*side).mean_ns;
    for (const Change& change : result.unmatched) unmatched_ns += (change.*side).mean_ns;
    return 1 - share_of(unmatched_ns, matched_ns + unmatched_ns);
  };
  result.matched_before = matched_share(&Change::before);
  result.matched_after = matched_share(&Change::after);
  const auto weight = [](const Change& change) {
    return std::pair(change.verdict != Verdict::kNoise, std::abs(change.difference_ns()));
  };
  std::ranges::stable_sort(result.matched, std::greater(), weight);
  std::ranges::stable_sort(result.unmatched, std::greater(), weight);
  return result;
}

}  // namespace

Diff compare(DiffSide before, DiffSide after) {
  Diff diff;
  const bool is_mixed = before.is_gpu != after.is_gpu;
  for (size_t index = 0; index < kAspects; ++index) {
    const auto aspect = static_cast<Aspect>(index);
    if (is_mixed &&
        (aspect == Aspect::kOperator || aspect == Aspect::kShape || aspect == Aspect::kApi))
      continue;
    diff.aspects[index] = compare_times(before.times[index], after.times[index]);
  }
  std::ranges::sort(diff.aspects.front().matched, {}, [](const Change& each) {
    return std::pair(each.name != kStepTotal, each.name);
  });
  if (is_mixed) {
    diff.notes.emplace_back(
        "A GPU has other kernels and calls, so kernels are matched by the framework's operator.");
  }
  if (before.has_steps != after.has_steps) {
    diff.notes.emplace_back(
        "Only one side has steps, so one of its steps is set against the other's whole recording.");
  }
  if (before.steps + after.steps < kMinStepsToTest)
    diff.notes.emplace_back("Telling change from noise needs four steps in all.");
  diff.before = std::move(before);
  diff.after = std::move(after);
  return diff;
}

const Change* find_regression(const Diff& diff, double percent) {
  for (const Change& change : diff.aspects.front().matched) {
    const bool is_watched = change.name == kStepTotal || change.name == kComputingTotal;
    if (is_watched && change.verdict != Verdict::kNoise && change.percent().value_or(0) > percent)
      return &change;
  }
  return nullptr;
}

}  // namespace npuprof::inline analyse
