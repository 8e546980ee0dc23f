// SQLite's encodings of integers and rows. Like write/print.h, these may scribble past their end.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "model/table.h"
#include "write/buffer.h"

namespace npuprof::inline write::sqlite {

// Writes exactly that many bytes.
inline void put_big_endian(char* out, uint64_t value, size_t bytes) {
  for (size_t index = 0; index < bytes; ++index) {
    out[index] = static_cast<char>(value >> 8 * (bytes - 1 - index));
  }
}

inline size_t varint_size(uint64_t value) {
  return value >> 56 != 0 ? 9 : (static_cast<size_t>(std::bit_width(value | 1)) + 6) / 7;
}

// Writes no byte beyond the number.
inline char* put_varint(char* out, uint64_t value) {
  if (value < 0x80) {
    *out = static_cast<char>(value);
    return out + 1;
  }
  const size_t size = varint_size(value);
  const bool is_longest = size == 9;  // Its last byte has eight bits.
  out[size - 1] = static_cast<char>(is_longest ? value : value & 0x7F);
  value >>= is_longest ? 8 : 7;
  for (size_t index = size - 1; index-- > 0; value >>= 7) {
    out[index] = static_cast<char>(value | 0x80);
  }
  return out + size;
}

// As put_varint, without a loop for the keys that rows usually have.
[[gnu::always_inline]] inline char* put_key(char* out, uint64_t key) {
  const auto put = [&](size_t size) {
    const uint64_t spread =
        (key & 0x7F) | (key << 1 & 0x7F00) | (key << 2 & 0x7F0000) | (key << 3 & 0x7F000000);
    const uint32_t bytes =
        __builtin_bswap32(static_cast<uint32_t>((spread | 0x80808000) << (32 - 8 * size)));
    std::memcpy(out, &bytes, sizeof bytes);
    return out + size;
  };
  if (key >> 14 == 0 || key >> 28 != 0) return put_varint(out, key);
  return key >> 21 == 0 ? put(3) : put(4);
}

// Its size takes one byte.
inline constexpr size_t kShortRecord = 127;

// Returns `use(bytes, serial_type)` for the narrowest integer of that magnitude. Branches, not a
// table: a column's sizes repeat, so the processor can guess them and go on.
template <class Use>
[[gnu::always_inline]] inline char with_integer_width(uint64_t magnitude, Use use) {
  if (magnitude >> 23 == 0) {
    return magnitude >> 7 == 0 ? use(1, 1) : magnitude >> 15 == 0 ? use(2, 2) : use(3, 3);
  }
  return magnitude >> 31 == 0 ? use(4, 4) : magnitude >> 47 == 0 ? use(6, 5) : use(8, 6);
}

// Encodes one row at a time.
class RecordEncoder {
 public:
  // The result is valid until the next use.
  std::string_view encode(std::span<const Cell> cells) {
    size_t text_bytes = 0;
    for (const Cell& cell : cells) text_bytes += cell.text_size();
    size_t header = 0;
    for (const Cell& cell : cells) header += varint_size(text_type(cell.text_size()));
    header += varint_size(header + varint_size(header + 1));
    char* const begin = buffer_.make_room(header + text_bytes + 8 * cells.size() + 8);
    char* types = put_varint(begin, header);
    char* values = begin + header;
    for (const Cell& cell : cells) {
      if (cell.kind() == Cell::Kind::kText) {
        types = put_varint(types, text_type(cell.text_size()));
        values = std::copy_n(cell.text().view().data(), cell.text_size(), values);
      } else {
        *types++ = put_number(values, cell);
      }
    }
    return {begin, static_cast<size_t>(values - begin)};
  }

  // For the usual row, which has no text and under 128 bytes: writes it at `out`, which must have
  // 9 bytes for each cell and 9 more, and returns its size. For any other row it returns 0.
  [[gnu::always_inline]] static size_t encode_short(std::span<const Cell> cells, char* out) {
    if (cells.size() >= kShortRecord) return 0;
    char* types = out;
    *types++ = static_cast<char>(cells.size() + 1);
    char* values = types + cells.size();
    for (const Cell& cell : cells) {
      if (cell.kind() == Cell::Kind::kText) return 0;
      *types++ = put_number(values, cell);
    }
    const auto size = static_cast<size_t>(values - out);
    return size <= kShortRecord ? size : 0;
  }

  // Returns the serial type.
  [[gnu::always_inline]] static char put_number(char*& out, const Cell& cell) {
    if (cell.kind() == Cell::Kind::kMissing) return kNull;
    if (cell.kind() != Cell::Kind::kReal) return put_integer(out, cell.integer());
    const double real = cell.real().value;
    // As the library does in a NUMERIC column.
    if (real > -0x1p62 && real < 0x1p62 &&
        static_cast<double>(static_cast<int64_t>(real)) == real) {
      return put_integer(out, static_cast<int64_t>(real));
    }
    put_top_bytes(out, std::bit_cast<uint64_t>(real), 8);
    return kFloat;
  }

 private:
  static constexpr char kNull = 0, kFloat = 7, kZero = 8, kEmptyText = 13;

  static uint64_t text_type(size_t bytes) { return kEmptyText + 2 * bytes; }

  [[gnu::always_inline]] static char put_integer(char*& out, int64_t value) {
    const auto bits = static_cast<uint64_t>(value);
    if (bits <= 1) return static_cast<char>(kZero + value);
    return with_integer_width(value < 0 ? ~bits : bits, [&](size_t bytes, char type) {
      put_top_bytes(out, bits << (64 - 8 * bytes), bytes);
      return type;
    });
  }

  static void put_top_bytes(char*& out, uint64_t bits, size_t bytes) {
    const uint64_t swapped = __builtin_bswap64(bits);
    std::memcpy(out, &swapped, sizeof swapped);
    out += bytes;
  }

  Buffer buffer_;
};

}  // namespace npuprof::inline write::sqlite
