#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace npuprof::inline base {

inline std::string_view trim(std::string_view text) {
  // Readers call this for every field, and most have nothing to trim.
  const auto is_space = [](char letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
  };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view without_byte_order_mark(std::string_view text);

// Keeps valid UTF-8 as it is. In anything else, each byte beyond ASCII becomes U+FFFD.
std::string valid_utf8(std::string_view bytes);

// Control characters in a name or path must not reach a terminal.
std::string printable(std::string_view text);

// The whole text, apart from surrounding space, has to be the number.
template <class Number, class... Base>
std::optional<Number> parse_number(std::string_view text, Base... base) {
  text = trim(text);
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base...);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

// "1 record", "2 records".
std::string counted(uint64_t count, std::string_view noun);

// The first and last number of each run without a hole. The numbers are in rising order.
std::vector<std::pair<uint32_t, uint32_t>> consecutive_runs(std::span<const uint32_t> numbers);

// Such as "0-3, 6", cut short if it is long. The numbers are in rising order.
std::string show_ranks(std::span<const uint32_t> ranks);

}  // namespace npuprof::inline base
