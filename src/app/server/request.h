// A request's parameters, checked as they are read. A faulty one gives a UsageError.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/phrase.h"
#include "base/strings.h"

namespace npuprof::inline app::server {

inline int64_t whole_number(std::string_view name, std::string_view text, int64_t least,
                            int64_t most) {
  const auto value = parse_number<int64_t>(text);
  if (value && *value >= least && *value <= most) return *value;
  throw UsageError(fmt::format("{}: is not a whole number from {} to {}", name, least, most));
}

struct Request {
  const std::multimap<std::string, std::string>& parameters;
  const std::string& body;

  bool has(const std::string& name) const { return parameters.contains(name); }
  // Returns an empty text if the parameter is absent.
  std::string_view text(const std::string& name) const {
    const auto found = parameters.find(name);
    return found == parameters.end() ? std::string_view() : found->second;
  }
  int64_t number(const std::string& name, int64_t least, int64_t most) const {
    return whole_number(name, text(name), least, most);
  }
  uint32_t index(const std::string& name, size_t count) const {
    return static_cast<uint32_t>(number(name, 0, static_cast<int64_t>(count) - 1));
  }
  Language language() const {
    return text("lang") == "zh" ? Language::kChinese : Language::kEnglish;
  }
  // Reads a time or a duration, within the range where the page's doubles are exact.
  int64_t nanoseconds(const std::string& name) const {
    return number(name, -(int64_t{1} << 53), int64_t{1} << 53);
  }
};

}  // namespace npuprof::inline app::server
