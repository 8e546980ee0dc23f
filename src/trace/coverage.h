#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "trace/trace.h"

namespace npuprof {

// The union of some stretches, and how much of any time it covers.
class Coverage {
 public:
  // Intervals must be added in order of start.
  void add(int64_t start_ns, int64_t end_ns) {
    if (!parts_.empty() && start_ns <= parts_.back().end_ns) {
      parts_.back().end_ns = std::max(parts_.back().end_ns, end_ns);
      return;
    }
    before_ns_.push_back(total_ns());
    parts_.push_back({start_ns, end_ns});
  }

  const Column<Stretch>& parts() const { return parts_; }
  int64_t total_ns() const {
    return parts_.empty() ? 0 : before_ns_.back() + (parts_.back().end_ns - parts_.back().start_ns);
  }
  int64_t before(int64_t time_ns) const {
    const auto later = std::partition_point(
        parts_.begin(), parts_.end(), [&](const Stretch& part) { return part.start_ns < time_ns; });
    if (later == parts_.begin()) return 0;
    const Stretch& part = later[-1];
    return before_ns_[later - parts_.begin() - 1] +
           (std::min(part.end_ns, time_ns) - part.start_ns);
  }
  int64_t within(Stretch span) const { return before(span.end_ns) - before(span.start_ns); }

 private:
  Column<Stretch> parts_;
  Column<int64_t> before_ns_;
};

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
std::span<const Item> starting_in(const Column<Item>& items, Stretch span) {
  const auto from = [&](int64_t ns) {
    return std::partition_point(items.begin(), items.end(),
                                [&](const Item& each) { return each.start_ns < ns; });
  };
  return {from(span.start_ns), from(std::max(span.start_ns, span.end_ns))};
}

}  // namespace npuprof
