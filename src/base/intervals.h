// Arithmetic on intervals of time. Answers and the vendor's files both split a device's time with
// it, and differ only in which tasks they count.
//
// A set of intervals is a column that is sorted, and in which none overlaps another. Each operation
// is then one sweep.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/column.h"

namespace npuprof::inline base {

struct Interval {
  int64_t start_ns, end_ns;

  bool contains(int64_t ns) const { return start_ns <= ns && ns < end_ns; }
};

// Intervals must be added in order of start.
inline void add_to_union(Interval interval, Column<Interval>& all) {
  if (all.empty() || all.back().end_ns < interval.start_ns) {
    all.push_back(interval);
  } else {
    all.back().end_ns = std::max(all.back().end_ns, interval.end_ns);
  }
}

// The parts of `intervals` that lie in none of the holes.
inline Column<Interval> without(const Column<Interval>& intervals, const Column<Interval>& holes) {
  Column<Interval> rest;
  rest.reserve(intervals.size() + holes.size());
  auto hole = holes.begin();
  for (Interval interval : intervals) {
    for (; hole != holes.end() && hole->start_ns < interval.end_ns; ++hole) {
      if (hole->start_ns > interval.start_ns) rest.push_back({interval.start_ns, hole->start_ns});
      interval.start_ns = std::max(interval.start_ns, hole->end_ns);
      if (hole->end_ns > interval.end_ns) break;
    }
    if (interval.end_ns > interval.start_ns) rest.push_back(interval);
  }
  return rest;
}

// The union of some intervals, and how much of any time it covers.
class Coverage {
 public:
  // Intervals must be added in order of start.
  void add(int64_t start_ns, int64_t end_ns) {
    if (parts_.empty() || parts_.back().end_ns < start_ns) {
      if (parts_.size() % kPartsPerSum == 0) before_ns_.push_back(total_ns_);
      parts_.emplace_back() = {start_ns, end_ns};
      total_ns_ += end_ns - start_ns;
    } else if (end_ns > parts_.back().end_ns) {
      total_ns_ += end_ns - parts_.back().end_ns;
      parts_.back().end_ns = end_ns;
    }
  }
  void reserve(size_t intervals) { parts_.reserve(intervals); }

  const Column<Interval>& parts() const { return parts_; }
  int64_t total_ns() const { return total_ns_; }
  int64_t before(int64_t time_ns) const {
    const auto later =
        std::partition_point(parts_.begin(), parts_.end(),
                             [&](const Interval& part) { return part.start_ns < time_ns; });
    if (later == parts_.begin()) return 0;
    const size_t last = static_cast<size_t>(later - parts_.begin()) - 1;
    int64_t ns = before_ns_[last / kPartsPerSum];
    for (size_t part = last / kPartsPerSum * kPartsPerSum; part <= last; ++part)
      ns += std::min(parts_[part].end_ns, time_ns) - parts_[part].start_ns;
    return ns;
  }
  int64_t within(Interval span) const { return before(span.end_ns) - before(span.start_ns); }

 private:
  static constexpr size_t kPartsPerSum = 16;

  Column<Interval> parts_;
  Column<int64_t> before_ns_;  // What is covered before the first of so many parts.
  int64_t total_ns_ = 0;
};

}  // namespace npuprof::inline base
