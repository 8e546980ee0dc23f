// What the page draws, as JSON. Times are nanoseconds from the index's origin.
#pragma once

#include <span>
#include <string>

#include "app/server/timeline_index.h"

namespace npuprof::inline app::server {

struct Frame {
  Interval window;
  int64_t pixels;
};

struct WantedTrack {
  uint32_t track;
  uint32_t first_lane, end_lane;
};

// {"names": [...], "tracks": [...]}. A counter is as in `series_json`. Any other track is a list of
// lanes, with five numbers for each run of slices: its start (after the first, from the start
// before), its length, the name of its longest slice, how many it has, and the percentage of it
// that they cover. Runs are made coarser until the reply is under 1 MiB.
std::string window_json(const TimelineIndex& index, Frame frame,
                        std::span<const WantedTrack> tracks);

// Four numbers for each run of readings: its start as above, and its least, most and last value.
// The readings just outside the window are included.
std::string series_json(const Series& series, Frame frame, int64_t origin_ns);

// The groups and tracks, the steps, and how busy the devices were over time.
std::string outline_json(const TimelineIndex& index, std::span<const Trace> traces,
                         std::string damage_json = "[]");

}  // namespace npuprof::inline app::server
