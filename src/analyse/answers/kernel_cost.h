// What a kernel has to do, by its shapes.
#pragma once

#include <string_view>

#include "model/trace/trace.h"

namespace npuprof::inline analyse {

// A member is 0 where the shapes do not determine it.
struct KernelCost {
  double operations = 0;   // Only matrix products are counted.
  double bytes = 0;        // Each input and output tensor is counted once.
  double peak_factor = 0;  // The cube's rate with this data type, as a multiple of that with FP16.
};

KernelCost cost_of(const Trace& trace, const KernelKind& kind);

// Returns the list without the vendor's quotes and trailing semicolons. It is empty if the list was
// not recorded.
std::string_view tidy_list(const Trace& trace, StringId list);

}  // namespace npuprof::inline analyse
