// The text that many events share, with gaps for what they do not.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "model/layer.h"

namespace npuprof {

class Stencil {
 public:
  // A piece is copied in whole blocks, which the compiler moves in vector registers.
  static constexpr size_t kBlock = 32;

  void add_piece(std::string_view piece) {
    text_.resize(size());
    text_.append(piece).append(kBlock, ' ');
    starts_.push_back(size() + piece.size());
  }
  size_t size() const { return starts_.back(); }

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
  std::string text_;
  std::vector<size_t> starts_ = {0};
};

// Of one source, for one thread at a time.
class Stencils {
 public:
  // It is empty when new, and valid until the next call.
  Stencil& of(const Likeness& likeness) {
    if (const auto found = all_.find(likeness.key); found != all_.end()) return found->second;
    if (all_.size() == kMostStencils) all_.clear();
    return all_[likeness.key];
  }

 private:
  static constexpr size_t kMostStencils = 2048;

  absl::flat_hash_map<decltype(Likeness::key), Stencil> all_;
};

}  // namespace npuprof
