// The step that the user's own changes would give.
#pragma once

#include <string>
#include <vector>

#include "analyse/answers/report.h"

namespace npuprof::inline analyse {

struct WantedChanges {
  // Each is a finding's kind, or a fusion pattern. "fusion" stands for all patterns.
  std::vector<std::string> remedies;
  std::vector<std::pair<std::string, double>> scaled_types;  // The factor applies to their time.
  std::optional<double> host_speed;
};

// A piece of work, as recorded and as predicted. Both times count from the start of the first step.
struct PlayedWork {
  Interval recorded, predicted;
  uint8_t kind;  // 0 for a kernel, 1 for a collective and 2 for a copy.
};

struct WhatIf {
  std::string path, run;
  uint32_t rank;
  ReplayCheck replay;
  double predicted_ns, low_ns, high_ns;
  AnswerTable changes;
  std::vector<Phrase> caveats;
  int64_t first_step_ns;
  std::vector<PlayedWork> first_step;
  // The remedies that this recording offers, with the words for each.
  std::vector<std::pair<std::string, Phrase>> offers;
};

// Throws an InputError if the trace has no work to replay, and a UsageError for an unknown remedy
// or a type that the trace lacks.
WhatIf what_if(const Trace& trace, std::string path, const WantedChanges& wanted);

}  // namespace npuprof::inline analyse
