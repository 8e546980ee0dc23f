#pragma once

#include "model/trace/trace.h"

namespace npuprof::inline model {

// Infers steps where none is marked, and works out the time split, layers and phases.
void complete_steps(Trace& trace);

// The whole steps of one phase, which can be compared with each other. The default is all but
// prefill; that list is never empty for a trace that has steps. A loop gives its repetitions.
std::vector<const TraceStep*> comparable_steps(const Trace& trace,
                                               std::optional<StepPhase> phase = std::nullopt);

// Returns null for work that lies outside all steps.
const TraceStep* step_at(std::span<const TraceStep> steps, int64_t time_ns);

// The idle time from the host's start of the first step to the device's first work. It lies before
// the trace's span, and is empty unless the host marked that step.
Interval before_first_work(const Trace& trace);

}  // namespace npuprof::inline model
