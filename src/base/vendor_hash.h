#pragma once

#include <cstdint>
#include <string_view>

namespace npuprof::inline base {

// The vendor's number for a name: two polynomials side by side. A collective's name has its
// group's.
inline uint64_t vendor_hash(std::string_view text) {
  uint32_t high = 0;
  uint32_t low = 0;
  for (const char letter : text) {
    high = high * 29 + static_cast<uint8_t>(letter);
    low = low * 131 + static_cast<uint8_t>(letter);
  }
  return uint64_t{high} << 32 | low;
}

}  // namespace npuprof::inline base
