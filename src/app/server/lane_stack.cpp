// A track is drawn as lanes, and the slices in one lane must not overlap. If slices come in order
// of start, outer before inner, the end of each lane's last slice is enough to place the next one,
// and slices can be packed as they come. If one comes out of order, the lanes are unpacked, and all
// slices are sorted and placed again at the end.
#include "app/server/lane_stack.h"

#include "base/sort.h"
#include "model/trace/trace.h"

namespace npuprof::inline app::server {

void LaneStack::add(const IndexedSlice& slice) {
  if (unsorted_.empty() && !kOuterFirst(slice, last_)) return place(last_ = slice);
  if (unsorted_.empty()) {
    for (const PackedSlices& lane : take_lanes()) {
      for (size_t row = 0; row < lane.size(); ++row) unsorted_.push_back(lane[row]);
    }
  }
  unsorted_.push_back(slice);
}

std::vector<PackedSlices> LaneStack::finish() {
  sort_nearly_sorted(unsorted_, kOuterFirst);
  for (const IndexedSlice& slice : unsorted_) place(slice);
  release(unsorted_);
  return take_lanes();
}

void LaneStack::place(const IndexedSlice& slice) {
  size_t at = ends_.size();
  while (at > 0 && (ends_[at - 1] < slice.end_ns || ends_[at - 1] <= slice.start_ns)) --at;
  while (at < ends_.size() && ends_[at] > slice.start_ns) ++at;
  if (at == kMaxLanes) return void(++too_deep_);
  if (at == ends_.size()) {
    ends_.emplace_back();
    lanes_.emplace_back();
  }
  ends_[at] = slice.end_ns;
  OpenLane& lane = lanes_[at];
  lane.waiting[lane.waiting_rows++] = slice;
  if (lane.waiting_rows < lane.waiting.size()) return;
  lane.packed.add_block(lane.waiting);
  lane.waiting_rows = 0;
}

std::vector<PackedSlices> LaneStack::take_lanes() {
  std::vector<PackedSlices> all;
  all.reserve(lanes_.size());
  for (OpenLane& lane : lanes_) {
    if (lane.waiting_rows > 0) lane.packed.add_block({lane.waiting.data(), lane.waiting_rows});
    all.push_back(std::move(lane.packed));
  }
  lanes_.clear();
  ends_.clear();
  return all;
}

}  // namespace npuprof::inline app::server
