// Lays out one track's slices as they come: each goes into the first free lane below all slices
// that contain it.
#pragma once

#include <array>
#include <vector>

#include "app/server/packed_slices.h"

namespace npuprof::inline app::server {

class LaneStack {
 public:
  static constexpr size_t kMaxLanes = 255;

  // Slices may come in any order. Adding is cheapest if they come by start, outer before inner.
  void add(const IndexedSlice& slice);
  std::vector<PackedSlices> finish();
  // Returns how many slices were nested too deeply to get a lane.
  uint64_t too_deep() const { return too_deep_; }

 private:
  struct OpenLane {
    PackedSlices packed;
    std::array<IndexedSlice, PackedSlices::kBlockRows> waiting{};
    size_t waiting_rows = 0;
  };

  void place(const IndexedSlice& slice);
  std::vector<PackedSlices> take_lanes();

  std::vector<OpenLane> lanes_;
  std::vector<int64_t> ends_;  // Indexed like lanes_.
  IndexedSlice last_{INT64_MIN, INT64_MAX, 0, 0};
  Column<IndexedSlice> unsorted_;  // Holds all slices once one has come out of order.
  uint64_t too_deep_ = 0;
};

}  // namespace npuprof::inline app::server
