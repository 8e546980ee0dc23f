// A slow step on the earlier side would hide a regression, and one on either side would make it
// look like noise. So the steps are compared both with and without their warm-up and their stalls.
// A rise that only one way shows is still a rise, and the gate cannot pass.
#include "analyse/gate/rise.h"

#include <algorithm>

#include "base/amounts.h"
#include "base/statistics.h"

namespace npuprof::inline analyse {
namespace {

constexpr double kStallFactor = 1.25;
// With a single step on a side nothing shows the noise. A rise then has to exceed these shares.
// They are assumptions: a step's length varies far more between runs than its kernels' time does.
constexpr double kAssumedStepNoise = 0.25, kAssumedKernelNoise = 0.05;

// Returns the value of Student's t that chance exceeds once in a hundred times, in either
// direction.
double critical_t(size_t degrees_of_freedom) {
  constexpr std::array kFew = {63.66, 9.92, 5.84, 4.60, 4.03, 3.71, 3.50, 3.36, 3.25};
  const double inverse = 1 / static_cast<double>(degrees_of_freedom);
  return degrees_of_freedom <= kFew.size() ? kFew[degrees_of_freedom - 1]
                                           : 2.576 + 4.92 * inverse + 10 * inverse * inverse;
}

using Values = std::vector<double>;

SampleSummary summarise(const Values& values) {
  return {values.size(), mean_of(values), variance_of(values)};
}

Rise compare_values(const Values& before, const Values& after, Measure::Kind kind) {
  Rise rise{mean_of(before), mean_of(after)};
  if (before.size() + after.size() >= kMinSamplesToTest) {
    rise.is_certain = differ_beyond_chance(summarise(before), summarise(after));
  } else {
    // An allocator's peak is the same in every run of a job.
    rise.assumes_noise = kind != Measure::kMemory;
    const double noise = kind == Measure::kMemory ? 0
                         : kind == Measure::kStep ? kAssumedStepNoise
                                                  : kAssumedKernelNoise;
    rise.is_certain = std::ranges::min(after) > std::ranges::max(before) * (1 + noise);
  }
  return rise;
}

Values steady_values(const Series& series) {
  return {series.values.begin() + static_cast<ptrdiff_t>(series.warm_up), series.values.end()};
}

double share_of_stalls(const Values& values) {
  const double limit = kStallFactor * lower_median(values);
  return share_of(std::ranges::count_if(values, [&](double value) { return value > limit; }),
                  values.size());
}

Values without_slowest(Values values, double share) {
  std::ranges::sort(values);
  const auto slowest =
      static_cast<size_t>(std::ceil(share * static_cast<double>(values.size()) - 1e-9));
  values.resize(values.size() - std::min(slowest, values.size() - 1));
  return values;
}

std::vector<Rise> compare_steps(const Series& before, const Series& after, Measure::Kind kind) {
  Values earlier = steady_values(before), later = steady_values(after);
  std::vector<Rise> rises = {compare_values(earlier, later, kind)};
  if (const double stalls = std::max(share_of_stalls(earlier), share_of_stalls(later)); stalls > 0)
    rises.push_back(
        compare_values(without_slowest(earlier, stalls), without_slowest(later, stalls), kind));
  const auto add_uncertain = [&](const Values& first, const Values& second) {
    rises.push_back({mean_of(first), mean_of(second)});
  };
  // Warm-up is the host's. Kernels that are slower at first, or a warm-up that is new, may be real.
  if (after.warm_up > 0 && (before.warm_up == 0 || kind != Measure::kStep))
    add_uncertain(before.values, after.values);
  if (before.has_completed_last && after.has_completed_last && earlier.size() > 1 &&
      later.size() > 1) {
    earlier.pop_back();
    later.pop_back();
    add_uncertain(earlier, later);
  }
  return rises;
}

std::vector<Rise> compare_runs(std::span<const Series> before, std::span<const Series> after,
                               Measure::Kind kind) {
  const auto means_of = [](std::span<const Series> runs) {
    Values means;
    for (const Series& run : runs) means.push_back(mean_of(steady_values(run)));
    return means;
  };
  const Values earlier = means_of(before), later = means_of(after);
  std::vector<Rise> rises = {compare_values(earlier, later, kind)};
  if (const double stalls = share_of_stalls(earlier); stalls > 0)
    rises.push_back(
        compare_values(without_slowest(earlier, stalls), without_slowest(later, stalls), kind));
  // One slow run among many would vanish in their mean.
  const SampleSummary slowest{1, std::ranges::max(later), 0};
  if (earlier.size() > 1 && differ_beyond_chance(summarise(earlier), slowest))
    rises.push_back({mean_of(earlier), slowest.mean, true});
  return rises;
}

}  // namespace

bool differ_beyond_chance(SampleSummary before, SampleSummary after) {
  const auto a = static_cast<double>(before.count), b = static_cast<double>(after.count);
  const double variance = ((a - 1) * before.variance + (b - 1) * after.variance) / (a + b - 2);
  return std::abs(after.mean - before.mean) >
         critical_t(before.count + after.count - 2) * std::sqrt(variance * (1 / a + 1 / b));
}

Rise find_rise(std::span<const Series> before, std::span<const Series> after, Measure::Kind kind,
               double threshold_percent) {
  const std::vector<Rise> rises = before.size() + after.size() > 2
                                      ? compare_runs(before, after, kind)
                                      : compare_steps(before.front(), after.front(), kind);
  const auto fails = [&](const Rise& rise) {
    return rise.is_certain && rise.percent() > threshold_percent;
  };
  const auto failing = std::ranges::find_if(rises, fails);
  if (failing != rises.end()) return *failing;
  const Rise& largest = *std::ranges::max_element(rises, {}, &Rise::percent);
  return largest.percent() > threshold_percent ? largest : rises.front();
}

}  // namespace npuprof::inline analyse
