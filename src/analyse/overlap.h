// Splits a device's time into computing, communicating and idle intervals.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "model/profile.h"

namespace npuprof::inline analyse {

// The database and the timeline store these numeric values.
enum class Activity : uint8_t { kComputing, kCommunication, kExposedCommunication, kFree };

struct Overlap {
  static constexpr size_t kActivities = 4;
  std::array<Column<Interval>, kActivities> intervals;  // Indexed by Activity; each is sorted.

  Column<Interval>& of(Activity activity) { return intervals[static_cast<size_t>(activity)]; }
};

// With `truncates_durations`, a task ends its duration, rounded down, after its start. That is up
// to a nanosecond before its own end.
Overlap analyse_overlap(const Profile& profile, const Device& device, bool truncates_durations,
                        bool fused_drivers_compute = false);

// As the timeline has it, but without its shift. Nothing if the timeline has no such layer.
std::optional<Overlap> shown_overlap(const Profile& profile, const Device& device,
                                     const TimelineDialect& dialect);

}  // namespace npuprof::inline analyse
