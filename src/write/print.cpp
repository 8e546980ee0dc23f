#include "write/print.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/strings.h"

namespace npuprof {

char* print_real(char* out, Real real) {
  const double value = real.value;
  if (value == 0 || !std::isfinite(value)) return print(out, "0.0");
  if (std::abs(value) >= 1e22) return std::to_chars(out, out + kRoomForNumber - 8, value).ptr;
  if (real.decimals == 3 && std::abs(value) < 1e12) {
    out = print_thousandths(out, static_cast<int64_t>(value * 1000 + std::copysign(0.5, value)));
  } else {
    out =
        std::to_chars(out, out + kRoomForNumber - 8, value, std::chars_format::fixed, real.decimals)
            .ptr;
  }
  while (out[-1] == '0' && out[-2] != '.') --out;
  return out;
}

char* print_escaped_json(char* out, std::string_view text) {
  for (const char letter : text) {
    if (static_cast<unsigned char>(letter) < ' ') {
      out = fmt::format_to(out, "\\u{:04x}", static_cast<int>(letter));
      continue;
    }
    if (letter == '"' || letter == '\\') *out++ = '\\';
    *out++ = letter;
  }
  return out;
}

char* print_escaped_csv(char* out, std::string_view text) {
  *out++ = '"';
  if (Text::looks_like_formula(text)) *out++ = '\'';
  for (const char letter : text) {
    if (letter == '"') *out++ = '"';
    *out++ = letter;
  }
  *out++ = '"';
  return out;
}

std::string json_string(std::string_view bytes) {
  const std::string text = valid_utf8(bytes);
  std::string quoted(room_for(text.size()), '\0');
  quoted.resize(static_cast<size_t>(print_json_string(quoted.data(), Text(text)) - quoted.data()));
  return quoted;
}

}  // namespace npuprof
