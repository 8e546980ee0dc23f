// Kernels and collectives, summed for a selected range or for the kernel table.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/trace/trace.h"

namespace npuprof::inline app::server {

struct SumQuery {
  Interval window;            // What starts in it counts, with its whole duration.
  std::string_view grouping;  // "name", "type" or "shape".
  std::string_view order;     // A row's key in the reply.
  bool is_rising;
  std::string_view filter;  // A part of the name or type.
};

// The totals are of all rows; only the first 500 are listed. Throws a UsageError for an unknown
// grouping or order.
std::string kernel_sums_json(std::span<const Trace> traces, const SumQuery& query,
                             int64_t origin_ns);

}  // namespace npuprof::inline app::server
