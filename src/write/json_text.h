// Small JSON documents, put together from values that are JSON already.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "write/print.h"

namespace npuprof::inline write {

using JsonMembers = std::vector<std::pair<std::string_view, std::string>>;

inline std::string json_object(const JsonMembers& members) {
  std::vector<std::string> parts;
  parts.reserve(members.size());
  for (const auto& [key, value] : members) parts.push_back(json_string(key) + ": " + value);
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

inline std::string json_integer(std::integral auto value) { return fmt::to_string(value); }

// To six digits; null for nothing.
inline std::string json_real(std::optional<double> value) {
  return value && std::isfinite(*value) ? fmt::format("{:.6g}", *value) : "null";
}

inline std::string json_microseconds(auto ns) {
  return fmt::format("{:.3f}", static_cast<double>(ns) / 1e3);
}

template <class Items, class ToJson = std::identity>
std::string json_list(const Items& items, ToJson to_json = {}) {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const auto& item : items) parts.push_back(to_json(item));
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

}  // namespace npuprof::inline write
