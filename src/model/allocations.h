#pragma once

#include "base/column.h"
#include "model/profile.h"

namespace npuprof::inline model {

// Rows of OperatorMemory::events.
struct Allocation {
  Row allocated;
  Row released;  // kNoRow if recording ended first.
};

// The result is in order of allocation. A release of memory from before the recording is left out.
Column<Allocation> pair_allocations(const Column<MemoryEvent>& events);

// The device's samples of memory count from this time on.
int64_t first_listed_ns(const Profile& profile, const Device& device);

// The name of one of CANN's modules, as the vendor's script or its C++ exporter spells it.
Text module_name(uint32_t module, bool as_script);

}  // namespace npuprof::inline model
