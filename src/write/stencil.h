// Most of an event's text is the same as in many other events, so formatting all of it each time
// would repeat the same work. A stencil holds that shared text, formatted once, as a list of
// pieces. A writer prints an event by copying the pieces in turn and putting the event's own values
// between them. Events with the same likeness key share a stencil, and the cache of stencils is
// emptied when it is full, which bounds its memory.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/distinct.h"
#include "base/recent.h"
#include "base/text_arena.h"
#include "model/layer.h"

namespace npuprof::inline write {

class Stencil {
 public:
  // A piece is copied in whole blocks, which the compiler moves in vector registers.
  static constexpr size_t kBlock = 32;
  static constexpr size_t kMaxPieces = 12;

  // The text is given by Stencils::keep.
  void end_piece(size_t end) { starts_[++pieces_] = static_cast<uint32_t>(end); }
  size_t size() const { return starts_[pieces_]; }

  // It scribbles on up to kBlock bytes more.
  [[gnu::always_inline]] char* print(char* out, size_t piece) const {
    const char* const from = text_ + starts_[piece];
    const size_t size = starts_[piece + 1] - starts_[piece];
    size_t done = 0;
    do {
      std::memcpy(out + done, from + done, kBlock);
    } while ((done += kBlock) < size);
    return out + size;
  }

 private:
  friend class Stencils;
  const char* text_ = nullptr;
  uint32_t pieces_ = 0;
  std::array<uint32_t, kMaxPieces + 1> starts_{};
};

// Of one source, for one thread at a time.
class Stencils {
 public:
  // It is empty when new, and valid until the next call.
  [[gnu::always_inline]] Stencil& of(const Likeness& likeness) {
    const Key key = likeness.key;
    return all_[recent_.get(key, key.first + 31 * key.second, [&] { return find_or_add(key); })];
  }

  // `text` has the stencil's pieces, and then kBlock more bytes that may be read.
  void keep(const char* text, Stencil& stencil) {
    stencil.text_ = texts_.keep({text, stencil.size() + Stencil::kBlock}).data();
  }

 private:
  using Key = decltype(Likeness::key);
  static constexpr size_t kMaxStencils = 2048, kMaxBytes = 256 << 10;

  [[gnu::noinline]] Row find_or_add(Key key) {
    if (all_.size() == kMaxStencils || texts_.bytes() > kMaxBytes) *this = {};
    const Row row = keys_.add(key);
    if (row == all_.size()) all_.emplace_back();
    return row;
  }

  Distinct<Key> keys_;
  std::vector<Stencil> all_;
  TextArena texts_;
  Recent<Key, Row> recent_;
};

}  // namespace npuprof::inline write
