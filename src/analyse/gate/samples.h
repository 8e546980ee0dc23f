// What a regression gate compares: each step's times, for one rank of one run.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/trace/trace.h"

namespace npuprof::inline analyse {

// Tells whether the steps of two recordings hold the same work.
struct StepWork {
  bool has_marks = false, is_loop = false;
  size_t steps = 0;                       // Or a loop's repetitions.
  std::map<std::string, double> kernels;  // How many of each type a step has.

  explicit StepWork(const Trace& trace);
  StepWork() = default;
};

// Inferred steps are only periods in a list of kernels. One side may have one for each call of an
// operator, and the other twelve. Then only the recordings' totals can be compared.
bool needs_totals(const StepWork& before, const StepWork& after);

// How many of the first steps are warm-up: each lasts clearly longer than all that follow.
size_t count_warm_up(std::span<const double> lengths_ns);

struct Measure {
  enum Kind : uint8_t { kStep, kComputing, kOperator, kMemory };
  Kind kind;
  std::string type = {};  // Of an operator.

  auto operator<=>(const Measure&) const = default;
};

struct Series {
  std::vector<double> values;  // One for each step. Peak memory has only one.
  size_t warm_up = 0;
  // The recording ends without the pause that follows the other steps, so a usual one was added.
  bool has_completed_last = false;
};

struct RankSamples {
  uint32_t rank;
  StepWork work;
  uint64_t shapes_hash;
  // StepPhase::kNone has all steps together, even where they have phases.
  std::map<std::pair<StepPhase, Measure>, Series> series;
};

// `measures` are those to take beside the step's length and its computing time.
RankSamples sample_rank(const Trace& trace, std::span<const Measure> measures);

struct RunSamples {
  std::string name, role;
  std::vector<RankSamples> ranks;
};

}  // namespace npuprof::inline analyse
