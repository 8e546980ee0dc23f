// What a kernel has to do, by its shapes.
#pragma once

#include "model/trace/trace.h"

namespace npuprof::inline analyse {

// A member is 0 where the shapes do not determine it.
struct KernelCost {
  double operations = 0;   // Of matrix products, attention and convolutions.
  double bytes = 0;        // Each input and output tensor is counted once.
  double peak_factor = 0;  // The cube's rate with this data type, as a multiple of that with FP16.
};

KernelCost cost_of(const Trace& trace, const KernelKind& kind);

}  // namespace npuprof::inline analyse
