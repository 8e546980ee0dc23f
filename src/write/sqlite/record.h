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

namespace npuprof::sqlite {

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

// Encodes one row at a time.
class RecordEncoder {
 public:
  // The result is valid until the next use.
  std::string_view encode(std::span<const Cell> cells) {
    size_t text_bytes = 0;
    for (const Cell& cell : cells) text_bytes += cell.text_size();
    if (text_bytes == 0 && cells.size() < kShortHeader) return encode_numbers(cells);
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

 private:
  static constexpr size_t kShortHeader = 127;
  static constexpr char kNull = 0, kFloat = 7, kZero = 8, kEmptyText = 13;

  static uint64_t text_type(size_t bytes) { return kEmptyText + 2 * bytes; }

  std::string_view encode_numbers(std::span<const Cell> cells) {
    char* const begin = buffer_.make_room(9 * cells.size() + 9);
    char* types = begin;
    *types++ = static_cast<char>(cells.size() + 1);
    char* values = types + cells.size();
    for (const Cell& cell : cells) *types++ = put_number(values, cell);
    return {begin, static_cast<size_t>(values - begin)};
  }

  // Returns the serial type.
  static char put_number(char*& out, const Cell& cell) {
    if (cell.kind() == Cell::Kind::kMissing) return kNull;
    if (cell.kind() == Cell::Kind::kText) return kEmptyText;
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

  static char put_integer(char*& out, int64_t value) {
    const auto bits = static_cast<uint64_t>(value);
    if (bits <= 1) return static_cast<char>(kZero + value);
    // By the number of bytes that the value needs, less one.
    static constexpr std::array<char, 8> kTypes = {1, 2, 3, 4, 5, 5, 6, 6};
    static constexpr std::array<uint8_t, 8> kBytes = {1, 2, 3, 4, 6, 6, 8, 8};
    const size_t index = static_cast<size_t>(std::bit_width(value < 0 ? ~bits : bits)) / 8;
    put_top_bytes(out, bits << (64 - 8 * kBytes[index]), kBytes[index]);
    return kTypes[index];
  }

  static void put_top_bytes(char*& out, uint64_t bits, size_t bytes) {
    const uint64_t swapped = __builtin_bswap64(bits);
    std::memcpy(out, &swapped, sizeof swapped);
    out += bytes;
  }

  Buffer buffer_;
};

}  // namespace npuprof::sqlite
