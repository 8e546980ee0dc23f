// Kernels and collectives, summed for a selected range or for the kernel table.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "model/trace/trace.h"

namespace npuprof::inline app::server {

struct SumQuery {
  Interval window;  // What starts in it, and not at its end, counts with its whole duration.
  std::string_view grouping;  // "name", "type" or "shape".
  std::string_view order;     // A row's key in the reply.
  bool is_rising;
  std::string_view filter;  // A part of any text that a row shows.
  bool lists_all = false;
  std::function<bool(const Trace&, const Work&)> takes =
      {};  // If it is set, only such work counts.
};

// The totals are of all rows; only the first 500 are listed, unless all are wanted. Throws a
// UsageError for an unknown grouping or order.
std::string kernel_sums_json(std::span<const Trace> traces, const SumQuery& query,
                             int64_t origin_ns);

}  // namespace npuprof::inline app::server
