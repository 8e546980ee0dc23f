// Summaries of a few numbers. Each function needs at least one value.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace npuprof::inline base {

// For an even count, this returns the smaller middle value.
template <class T>
T lower_median(std::vector<T> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// Returns, for each of the ascending percentages, the smallest value that so many percent do not
// exceed. It reorders the values.
template <class Values, size_t Count>
auto percentiles(Values& values, const std::array<double, Count>& percents) {
  const auto count = static_cast<double>(values.size());
  std::array<std::ranges::range_value_t<Values>, Count> found{};
  auto from = values.begin();
  for (size_t index = 0; index < Count; ++index) {
    const auto place = static_cast<ptrdiff_t>(std::ceil(count * percents[index] / 100 - 1e-9));
    const auto at = values.begin() + std::clamp<ptrdiff_t>(place - 1, 0, std::ssize(values) - 1);
    std::nth_element(std::exchange(from, at), at, values.end());
    found[index] = *at;
  }
  return found;
}

template <class Values>
auto percentile(Values& values, double percent) {
  return percentiles(values, std::array{percent}).front();
}

inline double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

// The variance of a sample. It is 0 for a single value.
inline double variance_of(std::span<const double> values) {
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return values.size() < 2 ? 0 : squares / static_cast<double>(values.size() - 1);
}

}  // namespace npuprof::inline base
