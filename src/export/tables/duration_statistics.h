#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "model/table.h"

namespace npuprof::inline exporting {

// Whole nanoseconds are summed as integers, so that a total does not depend on their order.
class DurationStatistics {
 public:
  void add(int64_t whole_ns, double rest_ns) {
    const double ns = static_cast<double>(whole_ns) + rest_ns;
    ++count_;
    whole_ns_ += whole_ns;
    rest_ns_ += rest_ns;
    least_ = std::min(least_, ns);
    most_ = std::max(most_, ns);
    // Welford's method: a sum of squares would lose the variance of long, steady calls.
    const double deviation = ns - mean_;
    mean_ += deviation / static_cast<double>(count_);
    squared_deviations_ += deviation * (ns - mean_);
  }

  uint64_t count() const { return count_; }
  double total_ns() const { return static_cast<double>(whole_ns_) + rest_ns_; }
  Real total_us() const { return {total_ns() / 1e3}; }
  Real mean_us() const { return {total_ns() / static_cast<double>(count_) / 1e3}; }
  Real least_us() const { return {least_ / 1e3}; }
  Real most_us() const { return {most_ / 1e3}; }
  Real variance_us2() const { return {squared_deviations_ / static_cast<double>(count_) / 1e6}; }

 private:
  uint64_t count_ = 0;
  __int128_t whole_ns_ = 0;
  double rest_ns_ = 0;
  double least_ = std::numeric_limits<double>::max(), most_ = 0;
  double mean_ = 0, squared_deviations_ = 0;
};

}  // namespace npuprof::inline exporting
