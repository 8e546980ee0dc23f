#pragma once

#include <algorithm>
#include <string_view>

#include "read/capture/slices.h"

namespace npuprof {

// The bytes must outlive the slice.
inline SliceFile memory_slice(uint64_t number, std::string_view bytes) {
  const auto open = [bytes]() -> ByteSource {
    return [rest = std::as_bytes(std::span(bytes))](std::span<std::byte> buffer) mutable {
      const size_t count = std::min(rest.size(), buffer.size());
      std::copy_n(rest.begin(), count, buffer.begin());
      rest = rest.subspan(count);
      return count;
    };
  };
  return {.number = number, .bytes = bytes.size(), .recorded_bytes = bytes.size(), .open = open};
}

}  // namespace npuprof
