// The tasks and collectives that the frameworks join to their operators, each with its launch.
//
// The vendor's analysers find them by the arrows of msprof's timeline. So the timeline's dialect
// decides which ones count, and where in its call a launch lies. The same rules are applied here
// to the profile's rows.
#pragma once

#include <cstdint>

#include "base/column.h"
#include "model/profile.h"

namespace npuprof::inline read {

// A row of one of the profile's tables.
struct EventRow {
  enum Kind : uint8_t { kTask, kCollective, kHostMark };
  Row row;
  Kind kind;
};

// Its times are the timeline's.
struct LaunchedKernel {
  int64_t launch_ns, start_ns, duration_ns;
  Text name;
  EventRow event;
  uint32_t launch_thread;
  bool is_on_cube_core;

  int64_t end_ns() const { return start_ns + duration_ns; }
};

// In order of launch. Where the tasks of a call share an arrow, only the earliest counts.
Column<LaunchedKernel> launched_kernels(const Profile& profile, const TimelineDialect& dialect);

}  // namespace npuprof::inline read
