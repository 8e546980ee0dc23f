// Prints values as text. Each function writes at `out`, and returns where it stopped. It may
// scribble on bytes beyond that, within the room that `room_for` asks for.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "model/table.h"

namespace npuprof::inline write {

inline constexpr size_t kRoomForNumber = 48;

// Escaping makes one byte into six at most.
inline size_t room_for(size_t text_bytes) { return kRoomForNumber + 6 * text_bytes; }

template <size_t Size>
[[gnu::always_inline]] inline char* print(char* out,
                                          const char (&literal)[Size]) {  // NOLINT(*-c-arrays)
  std::memcpy(out, literal, Size - 1);
  return out + Size - 1;
}

template <size_t Width>
[[gnu::always_inline]] inline void copy_both_ends(char* out, std::string_view text) {
  std::memcpy(out, text.data(), Width);
  std::memcpy(out + text.size() - Width, text.data() + text.size() - Width, Width);
}

// Most texts are short, and two overlapping moves beat a call to memcpy.
[[gnu::always_inline]] inline char* print(char* out, std::string_view text) {
  if (text.size() > 32) {
    std::memcpy(out, text.data(), text.size());
  } else if (text.size() >= 16) {
    copy_both_ends<16>(out, text);
  } else if (text.size() >= 8) {
    copy_both_ends<8>(out, text);
  } else if (text.size() >= 4) {
    copy_both_ends<4>(out, text);
  } else if (!text.empty()) {
    copy_both_ends<1>(out, text);
    out[text.size() / 2] = text[text.size() / 2];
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

[[gnu::always_inline]] inline uint64_t eight(uint32_t value) {
  return kGroups[value / 10000] | uint64_t{kGroups[value % 10000]} << 32;
}

[[gnu::always_inline]] inline char* print_all_eight(char* out, uint32_t value) {
  const uint64_t text = eight(value);
  std::memcpy(out, &text, sizeof text);
  return out + 8;
}

// With branches, the processor guesses the length and goes on to what follows.
[[gnu::always_inline]] inline char* print_up_to_four(char* out, uint32_t value) {
  const auto print_last = [&](uint32_t length) {
    const uint32_t text = kGroups[value] >> (32 - 8 * length);
    std::memcpy(out, &text, sizeof text);
    return out + length;
  };
  if (value < 100) return value < 10 ? print_last(1) : print_last(2);
  return value < 1000 ? print_last(3) : print_last(4);
}

[[gnu::always_inline]] inline char* print_up_to_eight(char* out, uint32_t value) {
  if (value < 10000) return print_up_to_four(out, value);
  out = print_up_to_four(out, value / 10000);
  std::memcpy(out, &kGroups[value % 10000], 4);
  return out + 4;
}

inline constexpr uint64_t kEight = 100'000'000;

char* print_over_eight(char* out, uint64_t value);

[[gnu::always_inline]] inline char* print_three_decimals(char* out, uint64_t value) {
  const uint32_t decimals = (kGroups[value] & ~0xFFU) | '.';
  std::memcpy(out, &decimals, sizeof decimals);
  return out + 4;
}

}  // namespace digits

[[gnu::always_inline]] inline char* print_unsigned(char* out, uint64_t value) {
  return value < digits::kEight ? digits::print_up_to_eight(out, static_cast<uint32_t>(value))
                                : digits::print_over_eight(out, value);
}

// Prints a minus sign if there is one, and returns the magnitude.
[[gnu::always_inline]] inline uint64_t print_sign(char*& out, int64_t value) {
  if (value >= 0) return static_cast<uint64_t>(value);
  *out++ = '-';
  return 0 - static_cast<uint64_t>(value);
}

[[gnu::always_inline]] inline char* print_integer(char* out, int64_t value) {
  const uint64_t magnitude = print_sign(out, value);
  return print_unsigned(out, magnitude);
}

// With three decimals; nanoseconds thus come out as microseconds.
[[gnu::always_inline]] inline char* print_thousandths(char* out, int64_t value) {
  const uint64_t magnitude = print_sign(out, value);
  return digits::print_three_decimals(print_unsigned(out, magnitude / 1000), magnitude % 1000);
}

// As print_thousandths, for times that come close together: they share their first twelve digits.
class TimePrinter {
 public:
  [[gnu::always_inline]] char* print(char* out, int64_t time_ns) {
    if (time_ns < kFirstWith19Digits) return print_thousandths(out, time_ns);
    if (static_cast<uint64_t>(time_ns - base_ns_) >= kSharedForNs) {
      base_ns_ = time_ns - time_ns % int64_t{kSharedForNs};
      print_thousandths(shared_.data(), base_ns_);
    }
    const auto rest = static_cast<uint32_t>(time_ns - base_ns_);
    std::memcpy(out, shared_.data(), 16);
    std::memcpy(out + 12, &digits::kGroups[rest / 1000], 4);
    return digits::print_three_decimals(out + 16, rest % 1000);
  }

 private:
  static constexpr int64_t kFirstWith19Digits = 1'000'000'000'000'000'000;
  static constexpr uint64_t kSharedForNs = 10'000'000;

  int64_t base_ns_ = 0;
  std::array<char, kRoomForNumber> shared_{};
};

// Rounded, without trailing zeros beyond the first decimal.
char* print_real(char* out, Real real);

char* print_rare_json_cell(char* out, const Cell& cell);
char* print_escaped_json(char* out, std::string_view text);
char* print_escaped_csv(char* out, std::string_view text);

[[gnu::always_inline]] inline char* print_json_string(char* out, Text text) {
  *out++ = '"';
  out = text.is_plain() ? print(out, text.view()) : print_escaped_json(out, text.view());
  *out++ = '"';
  return out;
}

// These two test the usual kinds first, which is faster than a switch's jump table.

// An instant ends in a tab, which keeps spreadsheets from rounding it.
[[gnu::always_inline]] inline char* print_csv_cell(char* out, const Cell& cell) {
  if (cell.kind() == Cell::Kind::kReal || cell.kind() == Cell::Kind::kText) {
    if (cell.kind() == Cell::Kind::kReal) return print_real(out, cell.real());
    return cell.text().is_plain() ? print(out, cell.text().view())
                                  : print_escaped_csv(out, cell.text().view());
  }
  if (cell.kind() == Cell::Kind::kInteger) return print_integer(out, cell.integer());
  if (cell.kind() == Cell::Kind::kMissing) return print(out, "N/A");
  out = print_thousandths(out, cell.integer());
  return cell.kind() == Cell::Kind::kInstant ? print(out, "\t") : out;
}

// An instant is a string, since a double cannot hold it.
[[gnu::always_inline]] inline char* print_json_cell(char* out, const Cell& cell) {
  if (cell.kind() == Cell::Kind::kText) return print_json_string(out, cell.text());
  if (cell.kind() == Cell::Kind::kInteger) return print_integer(out, cell.integer());
  return print_rare_json_cell(out, cell);
}

// For small documents; any bytes give a valid JSON string, quotes included.
std::string json_string(std::string_view bytes);

}  // namespace npuprof::inline write
