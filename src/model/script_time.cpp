#include "model/script_time.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>

#include "base/strings.h"

namespace npuprof::inline model {

double to_script_micros(int64_t ns) {
  const int64_t whole = ns / 1000;
  return static_cast<double>(whole) + static_cast<double>(ns % 1000) / 1000;
}

int64_t as_script_prints(double micros) {
  std::array<char, 400> buffer{};
  const char* end =
      std::to_chars(buffer.begin(), buffer.end(), std::abs(micros), std::chars_format::fixed).ptr;
  const std::string_view digits(buffer.data(), static_cast<size_t>(end - buffer.data()));
  const size_t point = std::min(digits.find('.'), digits.size());
  const int64_t ns = parse_number<int64_t>(digits.substr(0, point)).value_or(0) * 1000 +
                     std::llround(parse_number<double>(digits.substr(point)).value_or(0) * 1e3);
  return micros < 0 ? -ns : ns;
}

int64_t as_script_prints_ns(double ns) {
  std::array<char, 32> buffer{};
  const char* end =
      std::to_chars(buffer.begin(), buffer.end(), std::abs(ns), std::chars_format::scientific).ptr;
  const std::string_view text(buffer.data(), static_cast<size_t>(end - buffer.data()));
  const size_t mark = text.find('e');
  int64_t value = 0;
  size_t at = 0;
  for (int left = parse_number<int>(text.substr(mark + 2)).value_or(0); left >= 0; --left) {
    if (at == 1 && at < mark) ++at;  // The point.
    value = value * 10 + (at < mark ? text[at++] - '0' : 0);
  }
  return ns < 0 ? -value : value;
}

}  // namespace npuprof::inline model
