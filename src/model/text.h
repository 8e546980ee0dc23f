#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace npuprof::inline model {

// A view of UTF-8 text that knows whether any output format would have to escape it. That is
// worked out once per string, so writers copy most text without looking at it.
class Text {
 public:
  constexpr Text() = default;
  constexpr explicit Text(std::string_view text)
      : data_(text.data()), size_(static_cast<uint32_t>(text.size())), is_plain_(check(text)) {}
  // NOLINTNEXTLINE(google-explicit-constructor): literals are checked at compile time.
  consteval Text(const char* literal) : Text(std::string_view(literal)) {}
  constexpr Text(const char* data, uint32_t size, bool is_plain)
      : data_(data), size_(size), is_plain_(is_plain) {}

  constexpr std::string_view view() const { return {data_, size_}; }
  constexpr bool is_plain() const { return is_plain_; }

  // Whether a spreadsheet would run the text instead of showing it.
  static constexpr bool looks_like_formula(std::string_view text) {
    return !text.empty() && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos;
  }

 private:
  static constexpr bool check(std::string_view text) {
    for (const char letter : text) {
      if (static_cast<unsigned char>(letter) < ' ' || letter == '"' || letter == '\\' ||
          letter == ',')
        return false;
    }
    return !looks_like_formula(text);
  }

  const char* data_ = "";
  uint32_t size_ = 0;
  bool is_plain_ = true;
};

}  // namespace npuprof::inline model
