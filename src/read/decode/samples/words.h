// Reads a line of text from left to right. What is missing or malformed reads as 0 and makes the
// line unsound, so a decoder asks once, at the end.
#pragma once

#include <charconv>
#include <cstdint>
#include <limits>
#include <string_view>

namespace npuprof::inline read {

class Words {
 public:
  explicit Words(std::string_view line) : rest_(line) { skip_space(); }

  bool is_sound() const { return is_sound_; }
  bool at_end() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view word() {
    size_t size = 0;
    while (size < rest_.size() && !is_space(rest_[size])) ++size;
    is_sound_ &= size > 0;
    const std::string_view word = rest_.substr(0, size);
    rest_.remove_prefix(size);
    skip_space();
    return word;
  }
  void skip(size_t count) {
    for (; count > 0; --count) word();
  }
  // Passes over `text` if it comes next, even within a word.
  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    skip_space();
    return true;
  }
  void expect(std::string_view text) { is_sound_ &= take(text); }

  // Without `suffix`, the number has to end its word.
  template <class Integer = uint64_t>
  Integer integer(std::string_view suffix = {}) {
    return number<Integer>(suffix);
  }
  // Not negative, and small enough that no product or sum of such numbers is infinite.
  double real(std::string_view suffix = {}) {
    const auto value = number<double>(suffix);
    const bool is_possible = value == 0 || (value >= 1e-9 && value <= 1e18);
    is_sound_ &= is_possible;
    return is_possible ? value : 0;
  }
  // "SECONDS:NANOSECONDS", as the driver writes its monotonic clock.
  uint64_t uptime_ns() {
    const uint64_t seconds = integer<uint32_t>(":");
    const uint64_t ns = integer<uint32_t>();
    is_sound_ &= ns < 1'000'000'000;
    return seconds * 1'000'000'000 + ns;
  }

 private:
  static bool is_space(char letter) { return letter == ' ' || letter == '\t'; }
  void skip_space() {
    size_t size = 0;
    while (size < rest_.size() && is_space(rest_[size])) ++size;
    rest_.remove_prefix(size);
  }

  template <class Number>
  [[gnu::always_inline]] Number number(std::string_view suffix) {
    Number value{};
    const auto [stop, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    rest_.remove_prefix(static_cast<size_t>(stop - rest_.data()));
    is_sound_ &= error == std::errc() && (!suffix.empty() || at_end() || is_space(rest_.front()));
    skip_space();
    if (!suffix.empty()) expect(suffix);
    return value;
  }

  std::string_view rest_;
  bool is_sound_ = true;
};

}  // namespace npuprof::inline read
