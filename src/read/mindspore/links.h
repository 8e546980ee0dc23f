// Which of the framework's ranges led to which other event.
#pragma once

#include <cstdint>
#include <span>

#include "base/column.h"
#include "model/health.h"
#include "read/link/launched_kernels.h"
#include "read/mindspore/ranges.h"

namespace npuprof::mindspore {

// From a range to an event of the capture.
struct Link {
  int64_t start_ns;  // Of that event, as the timeline has it.
  Text name;
  EventRow event;
  Row range;
};

// By the start of their events.
using Links = Column<Link>;

// The links whose events start at that time.
std::span<const Link> links_at(const Links& links, int64_t start_ns);

// Each kernel or collective, from the launch range that holds the call that launched it. `health`
// gets a note if the two sides do not fit together.
Links link_kernels(const HostActivity& host, const Profile& profile, const TimelineDialect& dialect,
                   const Settings& settings, Health& health);

// Each of the host's marks, from the range of the call that set it.
Links link_marks(const HostActivity& host, const Profile& profile, const TimelineDialect& dialect);

// Work that one thread queued for another. An id that is used more than once gives no hand-over.
struct HandOver {
  Row from, to;
};
Column<HandOver> find_hand_overs(const HostActivity& host);

}  // namespace npuprof::mindspore
