#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/intervals.h"
#include "model/trace/trace.h"

namespace npuprof::inline model {

// Visits kernels and collectives together, in order of start, each as its own type.
template <class Visit>
void for_each_work(const Trace& trace, Visit visit) {
  auto collective = trace.collectives.begin();
  for (const Work& kernel : trace.kernels) {
    while (collective != trace.collectives.end() && collective->start_ns < kernel.start_ns) {
      visit(*collective++);
    }
    visit(kernel);
  }
  while (collective != trace.collectives.end()) visit(*collective++);
}

template <class Items>
Coverage coverage_of(const Items& items) {
  Coverage coverage;
  coverage.reserve(items.size());
  for (const Work& each : items) coverage.add(each.start_ns, each.end_ns);
  return coverage;
}

// For how long any of the items runs. They must be sorted by start.
template <class Items>
int64_t covered_ns(const Items& items) {
  int64_t total_ns = 0, until_ns = INT64_MIN;
  for (const Work& each : items) {
    if (each.end_ns > until_ns) total_ns += each.end_ns - std::max(each.start_ns, until_ns);
    until_ns = std::max(until_ns, each.end_ns);
  }
  return total_ns;
}

// The start of the first work on the device, or of the host's first event before it.
inline int64_t first_event_ns(const Trace& trace) {
  int64_t first_ns = trace.steps.empty() ? kLatestNs : trace.span.start_ns;
  if (!trace.calls.empty()) first_ns = std::min(first_ns, trace.calls.front().start_ns);
  if (!trace.operators.empty()) first_ns = std::min(first_ns, trace.operators.front().start_ns);
  return first_ns;
}

// Returns the items that start within the span. `items` must be sorted by start.
template <class Item>
std::span<const Item> starting_in(const Column<Item>& items, Interval span) {
  const auto from = [&](int64_t ns) {
    return std::partition_point(items.begin(), items.end(),
                                [&](const Item& each) { return each.start_ns < ns; });
  };
  return {from(span.start_ns), from(std::max(span.start_ns, span.end_ns))};
}

}  // namespace npuprof::inline model
