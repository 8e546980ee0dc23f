#pragma once

#include <span>

#include "simulate/rank.h"
#include "simulate/transformer.h"

namespace npuprof::simulate {

// Launches the kernel on the compute stream, runs it, or both, as the rank's pass says.
void compute(const Kernel& kernel, Rank& rank);
// The kernel ends on none of the ranks before it has started on all of them.
void compute_together(const Kernel& kernel, std::span<Rank* const> ranks);

// The parts of that, for a kernel whose end depends on other tasks.
Ticket launch_kernel(const Kernel& kernel, Rank& rank, uint16_t stream);
int64_t computing_ns(const Kernel& kernel, Rank& rank);
void run_kernel(const Kernel& kernel, Rank& rank, const Ticket& ticket, Span task);

}  // namespace npuprof::simulate
