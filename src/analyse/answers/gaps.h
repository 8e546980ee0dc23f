// The times when a device runs neither a kernel nor a collective, and why.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "analyse/answers/host_activity.h"

namespace npuprof::inline analyse {

struct Gap {
  Interval span;
  GapCause cause;  // The one with the largest share.
  StringId next;   // The kernel or collective that ends the gap.

  int64_t duration_ns() const { return span.end_ns - span.start_ns; }
};

struct ExplainedGap : Gap {
  // The host call or device task that fills most of the gap, or the synchronising call before it.
  std::optional<NamedSpan> behind = {};
};

struct Gaps {
  struct OfCause {
    size_t count = 0;                  // Of the gaps in which it has a share worth naming.
    int64_t total_ns = 0;              // Those of all causes add up to the trace's idle time.
    int64_t before_first_work_ns = 0;  // This is not in the total; see before_first_work.
    std::vector<ExplainedGap> largest;
  };
  std::array<OfCause, kGapCauseNames.size()> by_cause;
  std::vector<ExplainedGap> largest;

  const OfCause& of(GapCause cause) const { return by_cause[static_cast<size_t>(cause)]; }
};

Gaps find_gaps(const Trace& trace, const HostActivity& host, size_t most);

// All gaps in order, but for those that are mere scheduling.
Column<Gap> list_gaps(const Trace& trace, const HostActivity& host);

}  // namespace npuprof::inline analyse
