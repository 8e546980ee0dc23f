// A timeline's slices and counters, laid out for drawing. The index must not outlive the layers,
// from which a slice's arguments are read on demand.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "app/server/lane_stack.h"
#include "app/server/runs.h"
#include "model/layer.h"
#include "model/trace/trace.h"

namespace npuprof::inline app::server {

// A track has either lanes or a series, and is never empty.
struct IndexedTrack {
  uint32_t group = 0;
  uint32_t id = 0;  // In its layer: a thread, a stream...
  std::string name, unit;
  std::vector<Lane> lanes;  // A slice lies below those that contain it.
  Series series;
};

struct SliceName {
  Text text;
  uint64_t count = 0;
  int64_t total_ns = 0, longest_ns = 0;
};

struct TrackGroup {
  const Layer* layer;
  std::vector<SliceName> names;
  int64_t ahead_ns = 0;      // Its events are shown this much earlier than the layer has them.
  bool has_details = false;  // Some slice has arguments or arrows.

  bool is_on_host() const { return layer->label == "CPU"; }
};

struct SliceAddress {
  uint32_t track, lane, row;
  auto operator<=>(const SliceAddress&) const = default;
};

struct TimelineIndex {
  static constexpr size_t kMaxLanes = LaneStack::kMaxLanes;

  std::vector<TrackGroup> groups;
  std::vector<IndexedTrack> tracks;  // In the order in which they are shown.
  Interval span{};                   // Covers all slices and counters.
  Interval focus{};                  // Covers the slices, except a few far from the rest.
  StringPool kept_names;             // Holds the names from layers that were emptied.
  uint64_t events = 0;
  // What is left out: events a month or more from the rest, and slices below the last lane.
  uint64_t strays = 0, too_deep = 0;

  // The page gets times as distances from this, which a double holds exactly.
  int64_t origin_ns() const { return focus.start_ns; }
  IndexedSlice slice_at(SliceAddress at) const {
    return tracks[at.track].lanes[at.lane].leaves()[at.row];
  }
  Text name_at(SliceAddress at) const { return group_of(at.track).names[slice_at(at).name].text; }
  const TrackGroup& group_of(uint32_t track) const { return groups[tracks[track].group]; }
};

// The host's layers are moved earlier by `host_ahead_ns`.
TimelineIndex index_layers(std::span<const Layer> layers, int64_t host_ahead_ns = 0);

// Frees the sources of the index's layers that have nothing more to tell about a slice.
void empty_plain_layers(TimelineIndex& index, std::span<Layer> layers);

// Calls `visit` with the slice as its layer gives it.
void revisit(const TimelineIndex& index, SliceAddress at,
             const std::function<void(const Slice&)>& visit);

}  // namespace npuprof::inline app::server
