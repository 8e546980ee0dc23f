// Prints values as text. Each function writes at `out`, and returns where it stopped. It may
// scribble on bytes beyond that, within the room that `room_for` asks for.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "model/table.h"

namespace npuprof {

inline constexpr size_t kRoomForNumber = 48;

// Escaping makes one byte into six at most.
inline size_t room_for(size_t text_bytes) { return kRoomForNumber + 6 * text_bytes; }

template <size_t Size>
char* print(char* out, const char (&literal)[Size]) {  // NOLINT(*-c-arrays)
  std::memcpy(out, literal, Size - 1);
  return out + Size - 1;
}

inline char* print(char* out, std::string_view text) {
  // Most texts are short, and two overlapping moves beat a call to memcpy.
  const auto copy_ends = [&](size_t width) {
    std::memcpy(out, text.data(), width);
    std::memcpy(out + text.size() - width, text.data() + text.size() - width, width);
  };
  if (text.size() > 32) {
    std::memcpy(out, text.data(), text.size());
  } else if (text.size() >= 16) {
    copy_ends(16);
  } else if (text.size() >= 8) {
    copy_ends(8);
  } else if (text.size() >= 4) {
    copy_ends(4);
  } else if (text.size() >= 2) {
    copy_ends(2);
  } else if (!text.empty()) {
    copy_ends(1);
  }
  return out + text.size();
}

namespace digits {

inline constexpr auto kGroups = [] {
  std::array<uint32_t, 10000> groups{};
  for (uint32_t value = 0; value < groups.size(); ++value) {
    groups[value] = 0x30303030U | value / 1000 | value / 100 % 10 << 8 | value / 10 % 10 << 16 |
                    value % 10 << 24;
  }
  return groups;
}();

inline uint64_t eight(uint32_t value) {
  return kGroups[value / 10000] | uint64_t{kGroups[value % 10000]} << 32;
}

inline char* print_all_eight(char* out, uint32_t value) {
  const uint64_t text = eight(value);
  std::memcpy(out, &text, sizeof text);
  return out + 8;
}

inline char* print_up_to_eight(char* out, uint32_t value) {
  uint64_t text = eight(value);
  const int zeros = std::countr_zero((text & 0x0F0F0F0F0F0F0F0FU) | uint64_t{1} << 56) / 8;
  text >>= 8 * zeros;
  std::memcpy(out, &text, sizeof text);
  return out + 8 - zeros;
}

}  // namespace digits

inline char* print_unsigned(char* out, uint64_t value) {
  constexpr uint64_t kEight = 100'000'000;
  if (value < kEight) return digits::print_up_to_eight(out, static_cast<uint32_t>(value));
  const uint64_t high = value / kEight;
  if (high < kEight) {
    out = digits::print_up_to_eight(out, static_cast<uint32_t>(high));
  } else {
    out = digits::print_up_to_eight(out, static_cast<uint32_t>(high / kEight));
    out = digits::print_all_eight(out, static_cast<uint32_t>(high % kEight));
  }
  return digits::print_all_eight(out, static_cast<uint32_t>(value % kEight));
}

// Prints a minus sign if there is one, and returns the magnitude.
inline uint64_t print_sign(char*& out, int64_t value) {
  if (value >= 0) return static_cast<uint64_t>(value);
  *out++ = '-';
  return 0 - static_cast<uint64_t>(value);
}

inline char* print_integer(char* out, int64_t value) {
  const uint64_t magnitude = print_sign(out, value);
  return print_unsigned(out, magnitude);
}

// With three decimals; nanoseconds thus come out as microseconds.
inline char* print_thousandths(char* out, int64_t value) {
  const uint64_t magnitude = print_sign(out, value);
  out = print_unsigned(out, magnitude / 1000);
  const uint32_t decimals = (digits::kGroups[magnitude % 1000] & ~0xFFU) | '.';
  std::memcpy(out, &decimals, sizeof decimals);
  return out + 4;
}

// Rounded, without trailing zeros beyond the first decimal.
char* print_real(char* out, Real real);

char* print_escaped_json(char* out, std::string_view text);
char* print_escaped_csv(char* out, std::string_view text);

inline char* print_json_string(char* out, Text text) {
  *out++ = '"';
  out = text.is_plain() ? print(out, text.view()) : print_escaped_json(out, text.view());
  *out++ = '"';
  return out;
}

// An instant ends in a tab, which keeps spreadsheets from rounding it.
inline char* print_csv_cell(char* out, const Cell& cell) {
  switch (cell.kind()) {
    case Cell::Kind::kInteger:
      return print_integer(out, cell.integer());
    case Cell::Kind::kDuration:
      return print_thousandths(out, cell.integer());
    case Cell::Kind::kInstant:
      return print(print_thousandths(out, cell.integer()), "\t");
    case Cell::Kind::kReal:
      return print_real(out, cell.real());
    case Cell::Kind::kText:
      return cell.text().is_plain() ? print(out, cell.text().view())
                                    : print_escaped_csv(out, cell.text().view());
    default:
      return print(out, "N/A");
  }
}

// An instant is a string, since a double cannot hold it.
inline char* print_json_cell(char* out, const Cell& cell) {
  switch (cell.kind()) {
    case Cell::Kind::kText:
      return print_json_string(out, cell.text());
    case Cell::Kind::kInteger:
      return print_integer(out, cell.integer());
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

// For small documents; any bytes give a valid JSON string, quotes included.
std::string json_string(std::string_view bytes);

}  // namespace npuprof
