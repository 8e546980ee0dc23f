#pragma once

#include <cstdint>

namespace npuprof::inline read {

// Host and device each note when a stream's task ids start over: they wrap, or the stream ends.
struct Flip {
  uint64_t ticks;
  uint16_t stream;
  uint16_t task;  // The id that the flip itself was given.
  uint16_t number;
};

}  // namespace npuprof::inline read
