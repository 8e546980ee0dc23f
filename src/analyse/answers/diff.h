// What changed between two recordings, step for step.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyse/answers/step_sums.h"
#include "analyse/gate/gate.h"

namespace npuprof::inline analyse {

enum class Verdict : uint8_t {
  kSlower,
  kFaster,
  kNoise,
  kUntested,
  kOnlyBefore,
  kOnlyAfter,
  kNegligible,  // It is no noise, but too small to matter.
  kUnclear,     // A total changed by much, but its steps vary too widely to be sure.
};

struct Difference {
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
    std::vector<Difference> matched, unmatched;  // The largest first; real changes before noise.
    // The share of each side's time that has a match.
    double matched_before = 1, matched_after = 1;
  };
  DiffSide before, after;
  std::array<OfAspect, kAspects> aspects;
  bool has_totals = false;  // The times are not a step's, but the recording's or a repetition's.
  Phrase verdict;
  std::vector<Phrase> notes;
  std::string run = {};  // Empty unless the sides were paired by their runs' paths.
};
Diff compare(DiffSide before, DiffSide after,
             std::optional<Repetitions> repetitions = std::nullopt);

}  // namespace npuprof::inline analyse
