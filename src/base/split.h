#pragma once

#include <absl/strings/str_split.h>

#include <string_view>
#include <vector>

namespace npuprof {

// Debian's Abseil has a string_view of its own; this hands out the standard one.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : absl::StrSplit(absl::string_view(text.data(), text.size()), separator,
                                        absl::SkipWhitespace())) {
    parts.emplace_back(part.data(), part.size());
  }
  return parts;
}

}  // namespace npuprof
