// Most of an event's text is the same as in many other events, so formatting all of it each time
// would repeat the same work. A stencil holds that shared text, formatted once, as a list of
// pieces. A writer prints an event by copying the pieces in turn and putting the event's own values
// between them. Events with the same likeness key share a stencil, and the cache of stencils is
// emptied when it is full, which bounds its memory.
#pragma once

#include <absl/container/node_hash_map.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/recent.h"
#include "model/layer.h"

namespace npuprof::inline write {

class Stencil {
 public:
  // A piece is copied in whole blocks, which the compiler moves in vector registers.
  static constexpr size_t kBlock = 32;
  static constexpr size_t kMaxPieces = 12;

  void add_piece(std::string_view piece) {
    text_.resize(size());
    text_.append(piece).append(kBlock, ' ');
    starts_[++pieces_] = size_ += piece.size();
  }
  size_t size() const { return size_; }

  // It scribbles on up to kBlock bytes more.
  [[gnu::always_inline]] char* print(char* out, size_t piece) const {
    const char* const from = text_.data() + starts_[piece];
    const size_t size = starts_[piece + 1] - starts_[piece];
    size_t done = 0;
    do {
      std::memcpy(out + done, from + done, kBlock);
    } while ((done += kBlock) < size);
    return out + size;
  }

 private:
  size_t size_ = 0, pieces_ = 0;
  std::string text_;
  std::array<size_t, kMaxPieces + 1> starts_{};
};

// Of one source, for one thread at a time.
class Stencils {
 public:
  // It is empty when new, and valid until the next call.
  [[gnu::always_inline]] Stencil& of(const Likeness& likeness) {
    const Key key = likeness.key;
    return *recent_.get(key, key.first + 31 * key.second, [&] { return &find_or_add(key); });
  }

 private:
  using Key = decltype(Likeness::key);
  static constexpr size_t kMaxStencils = 2048;

  [[gnu::noinline]] Stencil& find_or_add(Key key) {
    if (all_.size() == kMaxStencils && !all_.contains(key)) {
      all_.clear();
      recent_.clear();
    }
    return all_[key];
  }

  absl::node_hash_map<Key, Stencil> all_;
  Recent<Key, Stencil*> recent_;
};

}  // namespace npuprof::inline write
