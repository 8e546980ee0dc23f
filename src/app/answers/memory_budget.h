// How much may be in memory at once.
#pragma once

#include <cstdint>
#include <span>

#include "read/input/input.h"

namespace npuprof::inline app {

// Half of the machine's memory, or of the limit of the control group or the process.
uint64_t default_budget_bytes();

// At its peak, an open input takes up to this much for files of that size.
uint64_t memory_for(const Input& input, uint64_t bytes);

// How many of the inputs may be open side by side, whichever of them those are.
size_t inputs_at_once(std::span<const Input* const> inputs);

}  // namespace npuprof::inline app
