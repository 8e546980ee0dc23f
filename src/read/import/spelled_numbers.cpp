// A spreadsheet saves numbers in its user's locale, so "1,234" may be a whole number or a fraction.
// Each text is therefore read in both ways, with a decimal point and with a decimal comma. Groups
// of digits must have exactly three, so often only one reading is valid. If both are, the mark that
// the other numbers show decides. Without such evidence the file is refused, since a wrong guess
// would be off by a factor of a thousand.
#include "read/import/spelled_numbers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "base/take.h"

namespace npuprof::inline read {
namespace {

// Returns an empty string if the text is not a number with that decimal mark.
std::string respelled(std::string_view text, DecimalMark mark) {
  const bool has_point = mark == DecimalMark::kPoint;
  const std::array<std::string_view, 5> gaps = {has_point ? "," : ".", " ", "'", "\u00A0",
                                                "\u202F"};
  std::string plain = take_prefix(text, "-") ? "-" : "";
  const std::string_view first = take_digits(text);
  if (first.empty()) return {};
  plain += first;
  while (std::ranges::any_of(gaps, [&](std::string_view gap) { return take_prefix(text, gap); })) {
    const std::string_view group = take_digits(text);
    if (first.size() > 3 || first.front() == '0' || group.size() != 3) return {};
    plain += group;
  }
  if (take_prefix(text, has_point ? "." : ",")) plain += '.';
  plain += text;
  return parse_number<double>(plain) ? plain : std::string();
}

}  // namespace

DecimalMark mark_shown_by(std::string_view text) {
  const bool fits_point = !respelled(text, DecimalMark::kPoint).empty();
  const bool fits_comma = !respelled(text, DecimalMark::kComma).empty();
  if (fits_point == fits_comma) return DecimalMark::kUnknown;
  return fits_point ? DecimalMark::kPoint : DecimalMark::kComma;
}

std::string_view plain_number(std::string_view text, DecimalMark usual, std::string& room) {
  const auto is_plain = [](char letter) {
    return (letter >= '0' && letter <= '9') || letter == '.' || letter == '-' || letter == '+' ||
           letter == 'e' || letter == 'E';
  };
  if (usual != DecimalMark::kComma && std::ranges::all_of(text, is_plain)) return text;
  const bool has_comma = usual == DecimalMark::kComma;
  room = respelled(text, has_comma ? DecimalMark::kComma : DecimalMark::kPoint);
  if (!room.empty() && usual != DecimalMark::kUnknown) return room;
  const std::string other = respelled(text, has_comma ? DecimalMark::kPoint : DecimalMark::kComma);
  if (room.empty()) room = other;
  if (other.empty() || other == room) return room.empty() ? text : room;
  throw InputError(
      say("has the number {}, and no other number tells whether its comma is a decimal "
          "mark; save the file with decimal points and without thousands separators",
          text));
}

}  // namespace npuprof::inline read
