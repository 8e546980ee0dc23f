#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <type_traits>

namespace npuprof::inline layout {

static_assert(std::endian::native == std::endian::little, "Captures are little-endian.");

// Copies, because a record in a buffer may be misaligned.
template <class Record>
Record load(const std::byte* bytes) {
  static_assert(std::is_trivially_copyable_v<Record>);
  Record record;
  std::memcpy(&record, bytes, sizeof record);
  return record;
}

}  // namespace npuprof::inline layout
