// Amounts with their units, to about three digits.
#pragma once

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <string>

namespace npuprof::inline base {

inline std::string scaled(double value, double step, const std::array<const char*, 4>& units) {
  size_t unit = 0;
  for (; unit + 1 < units.size() && std::abs(value) >= 999.5; ++unit) value /= step;
  const int decimals = unit == 0 || std::abs(value) >= 99.95 ? 0 : std::abs(value) >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, units[unit]);
}

inline std::string show_time(auto ns) {
  return ns == 0 ? "0" : scaled(static_cast<double>(ns), 1000, {"ns", "us", "ms", "s"});
}

inline std::string show_bytes(double bytes) {
  return scaled(bytes, 1024, {"B", "KiB", "MiB", "GiB"});
}

inline double share_of(auto part, auto whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

inline std::string show_share(double share) { return fmt::format("{:.1f}%", 100 * share); }

}  // namespace npuprof::inline base
