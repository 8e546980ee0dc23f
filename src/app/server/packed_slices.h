// The viewer keeps every slice in memory and needs random access to them, so slices are packed in
// blocks, to about a third of their size. Neighbouring slices have similar values. Each block
// therefore stores times as distances from its first, and gives each field only as many bytes as
// its largest value in that block needs. A block's rows have one width, so any row is read
// directly.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>

#include "base/column.h"

namespace npuprof::inline app::server {

struct IndexedSlice {
  int64_t start_ns, end_ns;
  uint32_t name;  // In its group.
  uint32_t item;  // Counted through all sources of its layer.
};

class PackedSlices {
  enum Field : uint8_t { kStart, kDuration, kName, kItem, kFields };
  struct Head {
    int64_t start_ns;
    size_t offset;
    uint32_t least_item;
    std::array<uint8_t, kFields> widths;
  };

 public:
  static constexpr size_t kBlockRows = 16;

  class Block {
   public:
    Block(const Head& head, const char* bytes) : head_(head), bytes_(bytes + head.offset) {
      for (size_t field = 0; field < kFields; ++field) {
        places_[field] = row_bytes_;
        masks_[field] = (uint64_t{1} << 8 * head.widths[field]) - 1;
        row_bytes_ += head.widths[field];
      }
    }
    IndexedSlice operator[](size_t row) const {
      const auto read = [&](Field field) {
        uint64_t word = 0;
        std::memcpy(&word, bytes_ + row * row_bytes_ + places_[field], sizeof word);
        return static_cast<int64_t>(word & masks_[field]);
      };
      const int64_t start_ns = head_.start_ns + read(kStart);
      return {start_ns, start_ns + read(kDuration), static_cast<uint32_t>(read(kName)),
              head_.least_item + static_cast<uint32_t>(read(kItem))};
    }

   private:
    Head head_;
    const char* bytes_;
    size_t row_bytes_ = 0;
    std::array<size_t, kFields> places_{};
    std::array<uint64_t, kFields> masks_{};
  };

  // The slices must be sorted by start and lie within 2^56 ns. Only the last block may have fewer
  // rows.
  void add_block(std::span<const IndexedSlice> slices);

  size_t size() const { return size_; }
  Block block_at(size_t row) const { return {heads_[row / kBlockRows], bytes_.data()}; }
  IndexedSlice operator[](size_t row) const { return block_at(row)[row % kBlockRows]; }

 private:
  Column<Head> heads_;
  Column<char> bytes_;  // A word of padding lets any field be read as a whole word.
  size_t size_ = 0;
};

}  // namespace npuprof::inline app::server
