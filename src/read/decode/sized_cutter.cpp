#include "read/decode/sized_cutter.h"

#include <utility>

namespace npuprof::inline read {

void SizedCutter::feed(std::span<const std::byte> block, bool /*starts_slice*/) {
  pending_.insert(pending_.end(), block.begin(), block.end());
  std::span<const std::byte> rest = pending_;
  while (rest.size() >= framing_.header_bytes) {
    const size_t size = framing_.measure(rest.data());
    if (rest.size() < size) break;
    if (size > 0 && handle_(rest.first(size))) {
      ++tally().records;
      is_skipping_ = false;
      rest = rest.subspan(size);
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

}  // namespace npuprof::inline read
