// Collectives whose tasks the AI CPU hands to the device, on streams that the host never uses.
#pragma once

#include "simulate/collective_plan.h"

namespace npuprof::simulate {

// The host's `stream` signals to an AI CPU kernel, and waits until its tasks have run.
void run_on_ai_cpu(const CollectivePlan& plan, uint16_t stream);

// One kernel computes the collective's data tile by tile, and a server on the AI CPU reduces each
// tile while the next is computed. `tile` is the plan for one.
inline constexpr uint32_t kFusedTiles = 2;
void run_fused(const Kernel& kernel, const CollectivePlan& tile);

}  // namespace npuprof::simulate
