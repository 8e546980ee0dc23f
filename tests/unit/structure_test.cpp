#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analyse/cluster/matching.h"
#include "model/trace/coverage.h"
#include "model/trace/repeats.h"
#include "tests/unit/pick.h"

namespace npuprof {
namespace {

RC_GTEST_PROP(Repeats, FindsStepsAndLayersOfAnyModel, ()) {
  Dice dice;
  const size_t steps = pick(2, 9);
  const size_t layers = pick(3, 40);
  // Each part has one kernel of its own, among kernels that all use.
  const auto part = [&](uint32_t own, size_t length) {
    std::vector<uint32_t> symbols = {own};
    while (symbols.size() < length) symbols.push_back(static_cast<uint32_t>(dice.below(12)));
    return symbols;
  };
  const std::vector<uint32_t> layer = part(101, pick(12, 60));
  std::vector<uint32_t> step = part(100, pick(1, 8));
  for (size_t count = 0; count < layers; ++count)
    step.insert(step.end(), layer.begin(), layer.end());
  step.push_back(102);
  std::vector<uint32_t> all;
  std::vector<size_t> starts;
  for (size_t count = 0; count < steps; ++count) {
    starts.push_back(all.size());
    all.insert(all.end(), step.begin(), step.end());
  }
  RC_ASSERT(find_step_starts(all, std::vector<int64_t>(all.size())) == starts);
  RC_ASSERT(find_step_starts(step, std::vector<int64_t>(step.size())).empty());
  const std::vector<Repeat> found = find_layers(step);
  RC_ASSERT(found.size() == 1U);
  RC_ASSERT(found[0].count == layers && found[0].period == layer.size());
}

RC_GTEST_PROP(Matching, PairsRunsWhateverTheClocksAndWarmUps, ()) {
  Dice dice;
  const size_t count = pick(120, 400);
  const auto skew_ns = pick<int64_t>(-100'000'000'000, 100'000'000'000);
  const size_t late = pick(0, 30);
  const size_t lost = pick(60, count - 1);
  std::vector<CollectiveSummary> reference;
  std::vector<CollectiveSummary> other;
  std::vector<Row> expected;
  int64_t now_ns = int64_t{1} << 60;
  for (Row row = 0; row < count; ++row) {
    now_ns += 1'000'000 + static_cast<int64_t>(dice.below(60'000));
    reference.push_back({now_ns - 50'000, now_ns, 0, 0, row % 4 == 0 ? 1U : 2U});
    if (row < late || row == lost || row + 20 > count) continue;
    other.push_back(reference.back());
    other.back().start_ns += skew_ns;
    other.back().end_ns += skew_ns + static_cast<int64_t>(dice.below(3000));
    expected.push_back(row);
  }
  RC_ASSERT(match_runs(reference, other) == expected);
}

RC_GTEST_PROP(Coverage, CountsEachMomentOnce, ()) {
  Dice dice;
  std::vector<bool> is_covered(300);
  Coverage coverage;
  for (uint64_t start = dice.below(9); start < 250; start += dice.below(12)) {
    const uint64_t end = start + dice.below(15);
    coverage.add(static_cast<int64_t>(start), static_cast<int64_t>(end));
    std::fill(is_covered.begin() + start, is_covered.begin() + end, true);
  }
  const auto from = pick<int64_t>(0, 300);
  const auto to = pick<int64_t>(from, 300);
  RC_ASSERT(coverage.within({from, to}) ==
            std::count(is_covered.begin() + from, is_covered.begin() + to, true));
}

}  // namespace
}  // namespace npuprof
