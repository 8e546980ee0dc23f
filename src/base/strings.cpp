#include "base/strings.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <simdjson.h>
#include <utf8cpp/utf8.h>

namespace npuprof::inline base {

std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

std::string valid_utf8(std::string_view bytes) {
  return simdjson::validate_utf8(bytes) ? std::string(bytes) : utf8::replace_invalid(bytes);
}

std::string printable(std::string_view text) {
  std::string shown(text);
  for (char& letter : shown) {
    if (absl::ascii_iscntrl(letter)) letter = '?';
  }
  return shown;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string show_ranks(std::span<const uint32_t> ranks) {
  constexpr size_t kLongestList = 40;
  std::string text;
  for (size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    if (text.size() > kLongestList) return text + fmt::format(" and {} more", ranks.size() - first);
    while (last + 1 < ranks.size() && ranks[last + 1] <= ranks[last] + 1) ++last;
    text += fmt::format("{}{}", text.empty() ? "" : ", ", ranks[first]);
    if (ranks[last] > ranks[first]) text += fmt::format("-{}", ranks[last]);
  }
  return text;
}

}  // namespace npuprof::inline base
