// Sixteen bytes of text, which both SSE2 and NEON compare in one instruction. A comparison gives
// another such vector, with all bits set in the bytes that match.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace npuprof::inline base {

using ByteVector = uint8_t __attribute__((vector_size(16)));

inline ByteVector load_bytes(const char* at) {
  ByteVector bytes;
  std::memcpy(&bytes, at, sizeof bytes);
  return bytes;
}

// The first eight bytes and the last eight.
template <class Matches>
std::array<uint64_t, 2> halves_of(Matches matches) {
  return std::bit_cast<std::array<uint64_t, 2>>(matches);
}

// Returns the vector's size if no byte matches.
template <class Matches>
size_t first_match(Matches matches) {
  const auto [low, high] = halves_of(matches);
  if (low != 0) return static_cast<size_t>(std::countr_zero(low)) / 8;
  return high != 0 ? 8 + static_cast<size_t>(std::countr_zero(high)) / 8 : sizeof matches;
}

}  // namespace npuprof::inline base
