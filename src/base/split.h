#pragma once

#include <absl/strings/str_split.h>

#include <algorithm>
#include <string_view>
#include <vector>

namespace npuprof::inline base {

// Debian's Abseil has a string_view of its own; this hands out the standard one.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : absl::StrSplit(absl::string_view(text.data(), text.size()), separator,
                                        absl::SkipWhitespace())) {
    parts.emplace_back(part.data(), part.size());
  }
  return parts;
}

// Takes the text up to the separator off `text`, and then the separator.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

}  // namespace npuprof::inline base
