#pragma once

#include "model/trace/sequence.h"

namespace npuprof::inline model {

// Finds partial steps, the model's layers and a server's phases, and each kernel's place among
// them. The trace must have steps, with their time split.
void find_structure(const KernelSequence& sequence, Trace& trace);

}  // namespace npuprof::inline model
