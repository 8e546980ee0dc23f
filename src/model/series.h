#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/column.h"

namespace npuprof::inline model {

// The part of a series, in order of `time_ns`, from a time on.
template <class T>
std::span<const T> since(const Column<T>& series, int64_t time_ns) {
  return {std::partition_point(series.begin(), series.end(),
                               [&](const T& item) { return item.time_ns < time_ns; }),
          series.end()};
}

inline constexpr int64_t kEver = INT64_MIN;

}  // namespace npuprof::inline model
