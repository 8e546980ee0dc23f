#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>

namespace npuprof::inline layout {

// Text in a record. It ends at the first zero, or fills the field.
template <size_t Bytes>
struct FixedText {
  std::array<char, Bytes> letters;

  static FixedText of(std::string_view text) {
    FixedText field{};
    text.copy(field.letters.data(), Bytes);
    return field;
  }
  std::string_view view() const {
    return {letters.begin(), std::find(letters.begin(), letters.end(), '\0')};
  }
};

}  // namespace npuprof::inline layout
