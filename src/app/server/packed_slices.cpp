#include "app/server/packed_slices.h"

#include <algorithm>
#include <bit>

namespace npuprof::inline app::server {

void PackedSlices::add_block(std::span<const IndexedSlice> slices) {
  constexpr size_t kWord = sizeof(uint64_t);
  Head head{slices.front().start_ns, bytes_.empty() ? 0 : bytes_.size() - kWord, UINT32_MAX, {}};
  for (const IndexedSlice& each : slices) head.least_item = std::min(head.least_item, each.item);
  uint64_t durations = 0, names = 0, items = 0;
  for (const IndexedSlice& each : slices) {
    durations |= static_cast<uint64_t>(each.end_ns - each.start_ns);
    names |= each.name;
    items |= each.item - head.least_item;
  }
  const auto width = [](uint64_t bits) {
    return static_cast<uint8_t>((std::bit_width(bits) + 7) / 8);
  };
  head.widths = {width(static_cast<uint64_t>(slices.back().start_ns - head.start_ns)),
                 width(durations), width(names), width(items)};
  std::array<char, kBlockRows * sizeof(IndexedSlice) + kWord> block{};
  char* out = block.data();
  const auto put = [&](Field field, int64_t value) {
    std::memcpy(out, &value, kWord);
    out += head.widths[field];
  };
  for (const IndexedSlice& each : slices) {
    put(kStart, each.start_ns - head.start_ns);
    put(kDuration, each.end_ns - each.start_ns);
    put(kName, each.name);
    put(kItem, each.item - head.least_item);
  }
  const size_t bytes = static_cast<size_t>(out - block.data()) + kWord;
  bytes_.resize(head.offset + bytes);
  std::memcpy(&bytes_[head.offset], block.data(), bytes);
  heads_.push_back(head);
  size_ += slices.size();
}

}  // namespace npuprof::inline app::server
