#include "read/link/batches.h"

#include <algorithm>

#include "layout/host_records.h"

namespace npuprof::inline read {

BatchCounter::BatchCounter(const Column<Flip>& flips) {
  for (const Flip& flip : flips) {
    const auto [entry, is_new] = rows_.try_emplace(flip.stream, static_cast<Row>(streams_.size()));
    if (is_new) streams_.emplace_back();
    streams_[entry->second].flips.push_back(flip);
  }
}

Row BatchCounter::row_of(uint16_t stream) const {
  const auto found = rows_.find(stream);
  return found == rows_.end() ? kNoRow : found->second;
}

void BatchCounter::assign(Row row, uint16_t stream_id, uint16_t task, uint64_t ticks,
                          Column<uint32_t>& batches) {
  const Row found = recent_rows_.get(stream_id, stream_id, [&] { return row_of(stream_id); });
  if (found == kNoRow) {
    batches[row] = 0;
    return;
  }
  Stream& stream = streams_[found];
  while (stream.passed < stream.flips.size() && stream.flips[stream.passed].ticks < ticks) {
    ++stream.passed;
    for (const Row overtaker : stream.overtakers) batches[overtaker] = stream.passed;
    stream.overtakers.clear();
  }
  batches[row] = stream.passed;
  if (stream.passed == stream.flips.size()) return;
  // Other threads may take the first ids after a wrap before the flip gets its own.
  const Flip& next = stream.flips[stream.passed];
  if (next.number != kStreamDestroyed && task < next.task) {
    stream.overtakers.push_back(row);
  } else {
    stream.overtakers.clear();
  }
}

bool BatchCounter::agrees_with(const BatchCounter& other, uint16_t stream) const {
  static const Stream no_flips;
  const auto side = [&](const BatchCounter& counter) -> const Stream& {
    const Row row = counter.row_of(stream);
    return row == kNoRow ? no_flips : counter.streams_[row];
  };
  const Stream& ours = side(*this);
  const Stream& theirs = side(other);
  const uint32_t count = std::max(ours.passed, theirs.passed);
  return ours.flips.size() >= count && theirs.flips.size() >= count &&
         std::equal(ours.flips.begin(), ours.flips.begin() + count, theirs.flips.begin(),
                    [](const Flip& a, const Flip& b) { return a.number == b.number; });
}

}  // namespace npuprof::inline read
