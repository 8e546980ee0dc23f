// How much may be in memory at once.
#pragma once

#include <cstdint>

#include "read/input/input.h"

namespace npuprof::inline app {

// Half of the machine's memory, or of the limit of the control group or the process.
uint64_t default_budget_bytes();

// At its peak, an open input takes up to this much for files of that size.
uint64_t memory_for(const Input& input, uint64_t bytes);

// How many inputs like this one may be read side by side.
size_t inputs_at_once(const Input& input);

}  // namespace npuprof::inline app
