// Whether a measure rose, and whether chance could explain that.
#pragma once

#include <span>

#include "analyse/gate/samples.h"

namespace npuprof::inline analyse {

// Whether two means differ by more than chance does once in a hundred times, by Student's test.
// The variance of both sides is pooled, since recordings often have only three steps.
struct SampleSummary {
  size_t count;
  double mean, variance;
};
inline constexpr size_t kMinSamplesToTest = 4;  // On both sides together.
bool differ_beyond_chance(SampleSummary before, SampleSummary after);

struct Rise {
  double before = 0, after = 0;
  bool is_certain = false;     // The evidence suffices to call it a rise.
  bool assumes_noise = false;  // There were too few samples to measure the noise.

  double percent() const {
    return before > 0 ? 100 * (after / before - 1) : after > 0 ? INFINITY : 0;
  }
};

// Each side has a series for each of its repeated runs. There are several fair ways to compare
// them, such as with and without stalls. This returns a certain rise above the threshold if any way
// shows one, or else the largest rise.
Rise find_rise(std::span<const Series> before, std::span<const Series> after, Measure::Kind kind,
               double threshold_percent);

}  // namespace npuprof::inline analyse
