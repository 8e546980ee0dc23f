#include "decode/sized_cutter.h"

#include <utility>

#include "format/host_records.h"

namespace npuprof {
namespace {

constexpr size_t kSizeOffset = 12;
constexpr uint32_t kLargestPayload = 1 << 20;

}  // namespace

void SizedCutter::feed(std::span<const std::byte> block, bool /*starts_slice*/) {
  pending_.insert(pending_.end(), block.begin(), block.end());
  std::span<const std::byte> rest = pending_;
  while (rest.size() >= kInfoHeaderBytes) {
    const auto size = load<uint32_t>(&rest[kSizeOffset]);
    const bool looks_sound = has_host_magic(rest.data()) && size <= kLargestPayload;
    if (looks_sound && rest.size() < kInfoHeaderBytes + size) break;
    if (looks_sound && handle_(rest.subspan(kInfoHeaderBytes, size))) {
      ++tally().records;
      is_skipping_ = false;
      rest = rest.subspan(kInfoHeaderBytes + size);
    } else {
      if (!std::exchange(is_skipping_, true)) ++tally().bad_records;
      rest = rest.subspan(1);
    }
  }
  pending_.erase(pending_.begin(), pending_.end() - static_cast<ptrdiff_t>(rest.size()));
}

void SizedCutter::interrupt(std::optional<Gap> gap) {
  pending_.clear();
  is_skipping_ = gap.has_value();
}

void SizedCutter::finish() {
  tally().ends_in_torn_record = !pending_.empty() && !is_skipping_;
  pending_.clear();
}

}  // namespace npuprof
