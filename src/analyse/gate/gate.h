// A regression gate over every run, rank and phase of two sides.
#pragma once

#include <optional>
#include <span>

#include "analyse/gate/samples.h"
#include "base/say.h"
#include "model/answer_table.h"

namespace npuprof::inline analyse {

// How often each side ran the work that is to be compared.
struct Repetitions {
  double before, after;
};

struct GateRules {
  double threshold_percent = 0;
  std::vector<Measure> measures = {};  // Beside the step's length and its computing time.
  std::optional<Repetitions> repetitions = {};
};

// In rising order of severity.
enum class GateResult : uint8_t { kPassed, kInconclusive, kFailed };
inline constexpr std::array<const char*, 3> kGateResultNames = {
    to_say("passed"), to_say("inconclusive"), to_say("failed")};

struct Gate {
  GateResult result = GateResult::kPassed;
  bool is_undecided_only_by_damage = false;
  Phrase verdict;
  AnswerTable checks;  // The worst first.
  std::vector<Phrase> notes;
};

// Each side's runs are in order of role, and then of time. `is_damaged` says that an input lost
// data.
Gate judge(std::span<const RunSamples> before, std::span<const RunSamples> after,
           const GateRules& rules, bool is_damaged);

}  // namespace npuprof::inline analyse
