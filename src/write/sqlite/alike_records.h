// Most rows hold only integers, of about the size that the row before had. SQLite reads an integer
// of any width that holds it, so such rows can share one layout, and need no test for each value.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "model/table.h"
#include "write/sqlite/record.h"

namespace npuprof::inline write::sqlite {

class AlikeRecords {
 public:
  // Finds a layout for all of these rows, if they are of integers and have their nulls in common.
  bool fit(std::span<const Cell> rows, size_t columns);

  size_t size() const { return size_; }

  // Of a row that was fitted. It scribbles on up to kBlock bytes more.
  [[gnu::always_inline]] void encode(const Cell* row, char* out) const {
    size_t done = 0;
    do {
      std::memcpy(out + done, &shared_[done], kBlock);
    } while ((done += kBlock) < size_);
    for (const Field& field : varying_) {
      const auto value = static_cast<uint64_t>(row[field.column].integer());
      const uint64_t bytes = __builtin_bswap64(value << field.unused_bits) | field.what_follows;
      std::memcpy(out + field.offset, &bytes, sizeof bytes);
    }
  }

 private:
  static constexpr size_t kBlock = 32;

  struct Field {
    uint64_t what_follows;  // The shared bytes that a whole word would overwrite.
    uint8_t column, offset, unused_bits;
  };

  std::array<char, kShortRecord + kBlock> shared_{};  // The header, and values that never differ.
  std::vector<Field> varying_;
  size_t size_ = 0;
};

}  // namespace npuprof::inline write::sqlite
