#pragma once

#include "base/column.h"
#include "model/memory.h"

namespace npuprof {

// Rows of OperatorMemory::events.
struct Allocation {
  Row allocated;
  Row released;  // kNoRow if recording ended first.
};

// The result is in order of allocation. A release of memory from before the recording is left out.
Column<Allocation> pair_allocations(const Column<MemoryEvent>& events);

}  // namespace npuprof
