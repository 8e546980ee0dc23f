#include "read/import/rows.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "model/trace/builder.h"

namespace npuprof::inline read {
namespace {

std::string simplified(std::string_view heading) {
  std::string letters;
  for (const char letter : trim(heading)) {
    if (letter != ' ' && letter != '_') letters += absl::ascii_tolower(letter);
  }
  // A Chinese keyboard types full-width parentheses.
  if (letters.find('\xEF') == std::string::npos) return letters;
  return absl::StrReplaceAll(letters, {{"\uFF08", "("}, {"\uFF09", ")"}});
}

std::optional<double> parse_real(std::string_view text) {
  if (const size_t comma = text.find(','); comma != std::string_view::npos) {
    return parse_number<double>(std::string(text).replace(comma, 1, "."));
  }
  return parse_number<double>(text);
}

}  // namespace

size_t Rows::find(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    const std::string wanted = simplified(name);
    const auto found = std::ranges::find(headings_, wanted, simplified);
    if (found != headings_.end()) return static_cast<size_t>(found - headings_.begin());
  }
  return kNoColumn;
}

size_t Rows::require(std::initializer_list<std::string_view> names) const {
  const size_t column = find(names);
  if (column != kNoColumn) return column;
  Phrase wanted;
  for (const std::string_view name : names) wanted.append(say("\"{}\"", name), say(" or "));
  throw InputError(say("has no column {}", wanted));
}

std::string_view Rows::text(size_t column) const {
  const Cell value = cell(column);
  return value.kind() == Cell::Kind::kText ? value.text().view() : std::string_view();
}

std::optional<double> Rows::number(size_t column) const {
  const Cell value = cell(column);
  std::optional<double> number;
  switch (value.kind()) {
    case Cell::Kind::kMissing:
      break;
    case Cell::Kind::kText:
      number = parse_number<double>(plain_text(column));
      break;
    case Cell::Kind::kReal:
      number = value.real().value;
      break;
    default:
      number =
          static_cast<double>(value.integer()) / (value.kind() == Cell::Kind::kInteger ? 1 : 1e3);
  }
  return number && std::abs(*number) < kLargestNumber ? number : std::nullopt;
}

std::optional<int64_t> Rows::nanoseconds(size_t column) const {
  const Cell value = cell(column);
  if (value.kind() == Cell::Kind::kText) {
    // With a decimal point, whatever reads as a number is spelled plainly already.
    const std::string_view own = value.text().view();
    const bool is_plain = column < marks_.size() && marks_[column] == DecimalMark::kPoint &&
                          own.find(',') == std::string_view::npos;
    const auto ns = is_plain ? microseconds_to_ns(own) : std::nullopt;
    return ns ? ns : microseconds_to_ns(plain_text(column));
  }
  if (value.kind() == Cell::Kind::kInstant || value.kind() == Cell::Kind::kDuration) {
    return value.integer();
  }
  const std::optional<double> microseconds = number(column);
  return microseconds ? microseconds_to_ns(*microseconds) : std::nullopt;
}

std::string_view Rows::plain_text(size_t column) const {
  return plain_number(text(column), column < marks_.size() ? marks_[column] : DecimalMark::kUnknown,
                      room_);
}

std::optional<int64_t> Rows::moment(size_t column) const {
  const std::string_view digits = text(column).substr(0, 17);
  if (std::min(digits.find('E'), digits.find('e')) < digits.size() && number(column)) {
    throw InputError(
        say("has times that a spreadsheet has rounded, such as {}; use the original file",
            text(column)));
  }
  const std::optional<int64_t> ns = nanoseconds(column);
  if (!ns) note_unreadable(column);
  return ns;
}

void Rows::note_unreadable(size_t column) const {
  const std::string_view value = text(column);
  if (value.empty() || value == "N/A" || !first_unreadable_.empty() || number(column)) return;
  first_unreadable_ =
      say("\"{}\" in the column \"{}\"", valid_utf8(value.substr(0, 60)), headings_[column]);
}

void Rows::require_readable() const {
  if (!first_unreadable_.empty())
    throw InputError(say("has text where a number belongs, first {}", first_unreadable_));
}

std::optional<int64_t> microseconds_to_ns(double microseconds) {
  if (!(microseconds >= 0 && microseconds < 0x1p61 / 1000)) return std::nullopt;
  const double whole = std::floor(microseconds);
  return static_cast<int64_t>(whole) * 1000 + std::llround((microseconds - whole) * 1000);
}

std::optional<int64_t> microseconds_to_ns(std::string_view text) {
  text = trim(text);
  const auto is_digit_at = [&](size_t at) {
    return at < text.size() && text[at] >= '0' && text[at] <= '9';
  };
  size_t at = 0;
  int64_t whole = 0, tenths = 0;
  for (; is_digit_at(at); ++at) {
    whole = whole * 10 + (text[at] - '0');
    if (whole >= kLatestNs / 1000) return std::nullopt;
  }
  const bool has_whole = at > 0;
  if (at < text.size() && (text[at] == '.' || text[at] == ',')) ++at;
  for (int64_t worth = 1000; is_digit_at(at); ++at, worth /= 10) tenths += worth * (text[at] - '0');
  if (at == text.size())
    return has_whole ? std::optional(whole * 1000 + (tenths + 5) / 10) : std::nullopt;
  const std::optional<double> microseconds = parse_real(text);
  return microseconds ? microseconds_to_ns(*microseconds) : std::nullopt;
}

}  // namespace npuprof::inline read
