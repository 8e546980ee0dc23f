#pragma once

#include "simulate/rank.h"
#include "simulate/transformer.h"

namespace npuprof::simulate {

// Launches the kernel on the compute stream, runs it, or both, as the rank's pass says.
void compute(const Kernel& kernel, Rank& rank);

}  // namespace npuprof::simulate
