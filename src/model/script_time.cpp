#include "model/script_time.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>

#include "base/strings.h"

namespace npuprof {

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

}  // namespace npuprof
