#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/column.h"

namespace npuprof::inline read {

// Damaged durations may be years long, so their sum is capped.
inline void add_duration(int64_t& total_ns, int64_t ns) {
  constexpr int64_t kLongestNs = int64_t{1} << 61;
  total_ns = std::min(kLongestNs, total_ns + std::clamp<int64_t>(ns, 0, kLongestNs));
}

// One of the framework's steps, or a stand-in for the whole recording.
struct Step {
  std::string id;  // Empty for a stand-in without a number.
  // What starts on a device between these two belongs to the step.
  int64_t start_ns = INT64_MIN, end_ns = INT64_MAX;
  int64_t host_start_ns = kUnknown;

  static constexpr int64_t kUnknown = INT64_MIN;
};

// Finds the step of a time. Of steps that overlap, the one that starts first has it.
class StepFinder {
 public:
  enum class End : uint8_t { kIncluded, kExcluded };

  StepFinder(std::span<const Step> steps, End end) {
    for (Row row = 0; row < steps.size(); ++row) {
      const int64_t last_ns = steps[row].end_ns - (end == End::kExcluded ? 1 : 0);
      entries_.push_back({steps[row].start_ns, last_ns, row});
    }
    std::stable_sort(entries_.begin(), entries_.end(),
                     [](const Entry& a, const Entry& b) { return a.start_ns < b.start_ns; });
    for (size_t index = 1; index < entries_.size(); ++index) {
      entries_[index].reach_ns = std::max(entries_[index].reach_ns, entries_[index - 1].reach_ns);
    }
  }

  // An index into the steps, or kNoRow.
  Row find(int64_t time_ns) const {
    const auto found =
        std::partition_point(entries_.begin(), entries_.end(),
                             [&](const Entry& each) { return each.reach_ns < time_ns; });
    return found != entries_.end() && found->start_ns <= time_ns ? found->step : kNoRow;
  }

 private:
  struct Entry {
    int64_t start_ns, reach_ns;  // The latest end so far.
    Row step;
  };
  std::vector<Entry> entries_;
};

}  // namespace npuprof::inline read
