#include "write/print.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/byte_vector.h"
#include "base/strings.h"

namespace npuprof::inline write {

char* digits::print_over_eight(char* out, uint64_t value) {
  if (value == UINT32_MAX) return print(out, "4294967295");  // The vendor's "none".
  const uint64_t high = value / kEight;
  const auto low = static_cast<uint32_t>(value % kEight);
  if (high < kEight) {
    out = print_up_to_eight(out, static_cast<uint32_t>(high));
    return print_all_eight(out, low);
  }
  out = print_up_to_four(out, static_cast<uint32_t>(high / kEight));
  return print_all_eight(print_all_eight(out, static_cast<uint32_t>(high % kEight)), low);
}

char* print_real(char* out, Real real) {
  const double value = real.value;
  if (value == 0 || !std::isfinite(value)) return print(out, "0.0");
  if (std::abs(value) >= 1e22) return std::to_chars(out, out + kRoomForNumber - 8, value).ptr;
  if (real.decimals == 3 && std::abs(value) < 1e12) {
    const uint64_t scaled =
        print_sign(out, static_cast<int64_t>(value * 1000 + std::copysign(0.5, value)));
    const auto decimals = static_cast<uint32_t>(scaled % 1000);
    out = digits::print_three_decimals(print_unsigned(out, scaled / 1000), decimals);
    return out - int{decimals % 10 == 0} - int{decimals % 100 == 0};
  }
  if (real.decimals == 8 && std::abs(value) < 1e7) {
    constexpr uint64_t kScale = 100'000'000;
    const uint64_t scaled =
        print_sign(out, static_cast<int64_t>(value * kScale + std::copysign(0.5, value)));
    out = print(print_unsigned(out, scaled / kScale), ".");
    out = digits::print_all_eight(out, static_cast<uint32_t>(scaled % kScale));
  } else {
    out =
        std::to_chars(out, out + kRoomForNumber - 8, value, std::chars_format::fixed, real.decimals)
            .ptr;
  }
  while (out[-1] == '0' && out[-2] != '.') --out;
  return out;
}

char* print_rare_json_cell(char* out, const Cell& cell) {
  switch (cell.kind()) {
    case Cell::Kind::kDuration:
      return print_thousandths(out, cell.integer());
    case Cell::Kind::kInstant:
      return print(print_thousandths(print(out, "\""), cell.integer()), "\\t\"");
    case Cell::Kind::kReal:
      return print_real(out, cell.real());
    default:
      return print(out, "\"N/A\"");
  }
}

char* print_escaped_json(char* out, std::string_view text) {
  while (!text.empty()) {
    // Call stacks are long, and seldom need an escape.
    if (text.size() >= sizeof(ByteVector)) {
      const ByteVector bytes = load_bytes(text.data());
      std::memcpy(out, &bytes, sizeof bytes);
      const size_t plain = first_match((bytes < ' ') | (bytes == '"') | (bytes == '\\'));
      if (plain == sizeof bytes) {
        out += sizeof bytes;
        text.remove_prefix(sizeof bytes);
        continue;
      }
      out += plain;
      text.remove_prefix(plain);
    }
    const char letter = text.front();
    text.remove_prefix(1);
    if (letter == '\n' || letter == '\r') {
      out = letter == '\n' ? print(out, "\\n") : print(out, "\\r");
    } else if (static_cast<unsigned char>(letter) < ' ') {
      out = fmt::format_to(out, "\\u{:04x}", static_cast<int>(letter));
    } else {
      if (letter == '"' || letter == '\\') *out++ = '\\';
      *out++ = letter;
    }
  }
  return out;
}

char* print_escaped_csv(char* out, std::string_view text) {
  *out++ = '"';
  if (Text::looks_like_formula(text)) *out++ = '\'';
  for (size_t quote = 0; (quote = text.find('"')) != std::string_view::npos;) {
    out = print(print(out, text.substr(0, quote)), "\"\"");
    text.remove_prefix(quote + 1);
  }
  return print(print(out, text), "\"");
}

std::string json_string(std::string_view bytes) {
  const std::string text = valid_utf8(bytes);
  std::string quoted(room_for(text.size()), '\0');
  quoted.resize(static_cast<size_t>(print_json_string(quoted.data(), Text(text)) - quoted.data()));
  return quoted;
}

}  // namespace npuprof::inline write
