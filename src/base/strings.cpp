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

std::vector<std::pair<uint32_t, uint32_t>> consecutive_runs(std::span<const uint32_t> numbers) {
  std::vector<std::pair<uint32_t, uint32_t>> runs;
  for (const uint32_t number : numbers) {
    if (runs.empty() || number - runs.back().second > 1) runs.emplace_back(number, number);
    runs.back().second = number;
  }
  return runs;
}

std::string show_ranks(std::span<const uint32_t> ranks) {
  constexpr size_t kLongestList = 40;
  std::string text;
  for (const auto& [first, last] : consecutive_runs(ranks)) {
    if (text.size() > kLongestList)
      return text + fmt::format(" and {} more", ranks.end() - std::ranges::find(ranks, first));
    text += fmt::format("{}{}", text.empty() ? "" : ", ", first);
    if (last > first) text += fmt::format("-{}", last);
  }
  return text;
}

}  // namespace npuprof::inline base
