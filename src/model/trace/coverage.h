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
  for (const Work& each : items) coverage.add(each.start_ns, each.end_ns);
  return coverage;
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
