#include "link/batches.h"

#include <algorithm>

#include "format/host_records.h"

namespace npuprof {

BatchCounter::BatchCounter(const Column<Flip>& flips) {
  for (const Flip& flip : flips) streams_[flip.stream].flips.push_back(flip);
}

void BatchCounter::assign(Row row, uint16_t stream_id, uint16_t task, uint64_t ticks,
                          Column<uint32_t>& batches) {
  const auto found = streams_.find(stream_id);
  if (found == streams_.end()) {
    batches[row] = 0;
    return;
  }
  Stream& stream = found->second;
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
    const auto found = counter.streams_.find(stream);
    return found == counter.streams_.end() ? no_flips : found->second;
  };
  const Stream& ours = side(*this);
  const Stream& theirs = side(other);
  const uint32_t count = std::max(ours.passed, theirs.passed);
  return ours.flips.size() >= count && theirs.flips.size() >= count &&
         std::equal(ours.flips.begin(), ours.flips.begin() + count, theirs.flips.begin(),
                    [](const Flip& a, const Flip& b) { return a.number == b.number; });
}

}  // namespace npuprof
