#pragma once

#include "simulate/rank.h"
#include "simulate/transformer.h"

namespace npuprof::simulate {

// In thousandths of a kernel's cycles, for the events that the capture's options name.
using Shares = std::array<uint64_t, kCountersPerCore>;
inline constexpr Shares kCubeShares = {850, 0, 310, 640, 780, 90, 120, 1};
inline constexpr Shares kVectorShares = {420, 0, 150, 0, 760, 330, 60, 1};

// Launches the kernel on the compute stream, runs it, or both, as the rank's pass says.
void compute(const Kernel& kernel, Rank& rank);

// The parts of that, for a kernel whose end depends on other tasks.
Ticket launch_kernel(const Kernel& kernel, Rank& rank, uint16_t stream);
int64_t computing_ns(const Kernel& kernel, Rank& rank);
void run_kernel(const Kernel& kernel, Rank& rank, const Ticket& ticket, Span task);

}  // namespace npuprof::simulate
