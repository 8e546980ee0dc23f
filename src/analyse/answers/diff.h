// What changed between two recordings, step for step.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyse/answers/step_sums.h"

namespace npuprof::inline analyse {

enum class Verdict : uint8_t { kSlower, kFaster, kNoise, kUntested, kOnlyBefore, kOnlyAfter };

struct Change {
  std::string name;
  PerStep before, after;
  Verdict verdict;

  double difference_ns() const { return after.mean_ns - before.mean_ns; }
  std::optional<double> percent() const {
    return before.mean_ns > 0 ? std::optional(100 * difference_ns() / before.mean_ns)
                              : std::nullopt;
  }
};

struct Diff {
  struct OfAspect {
    std::vector<Change> matched, unmatched;  // The largest first; real changes before noise.
    // The share of each side's time that has a match.
    double matched_before = 1, matched_after = 1;
  };
  DiffSide before, after;
  std::array<OfAspect, kAspects> aspects;
  std::vector<std::string> notes;
  std::string run = {};  // Empty unless the sides were paired by their runs' paths.
};
Diff compare(DiffSide before, DiffSide after);

// The step's or the computing time, if it rose by more than that and not within its noise.
const Change* find_regression(const Diff& diff, double percent);

}  // namespace npuprof::inline analyse
