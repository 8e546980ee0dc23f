#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "base/column.h"

namespace npuprof::inline base {

// Keeps many texts in a few blocks. A text stays where it is, even if the arena moves.
class TextArena {
 public:
  TextArena() = default;
  TextArena(TextArena&&) = default;
  TextArena& operator=(TextArena&&) = default;
  TextArena(const TextArena&) = delete;
  TextArena& operator=(const TextArena&) = delete;
  ~TextArena() = default;

  // A zero byte follows the result.
  std::string_view keep(std::string_view text) {
    if (text.size() >= left_) add_block(text.size() + 1);
    char* const start = next_;
    next_ = std::ranges::copy(text, start).out;
    *next_++ = '\0';
    left_ -= text.size() + 1;
    return {start, text.size()};
  }

  // From now on, this arena keeps the other's texts alive too.
  void share(const TextArena& other) {
    blocks_.insert(blocks_.end(), other.blocks_.begin(), other.blocks_.end());
  }

  size_t bytes() const { return bytes_; }

 private:
  static constexpr size_t kFirstBlock = 4 << 10, kLargestBlock = 2 << 20;

  void add_block(size_t least) {
    const size_t size = std::max(least, std::clamp(bytes_, kFirstBlock, kLargestBlock));
    next_ = blocks_
                .emplace_back(static_cast<char*>(allocate_column(size)),
                              [size](char* block) { free_column(block, size); })
                .get();
    left_ = size;
    bytes_ += size;
  }

  std::vector<std::shared_ptr<char>> blocks_;
  char* next_ = nullptr;
  size_t left_ = 0, bytes_ = 0;
};

}  // namespace npuprof::inline base
