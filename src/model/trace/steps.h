#pragma once

#include "model/trace/trace.h"

namespace npuprof::inline model {

// Infers steps if none is marked, and works out the time split, layers and phases.
void complete_steps(Trace& trace);

// The whole steps of the commonest phase, which can be compared with each other. Never empty for a
// trace that has steps.
std::vector<const TraceStep*> comparable_steps(const Trace& trace);

}  // namespace npuprof::inline model
