// The times when a device runs neither a kernel nor a collective, and why.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/trace/trace.h"

namespace npuprof::inline analyse {

enum class GapCause : uint8_t {
  kSynchronisation,  // The host had waited for the device, so nothing was queued.
  kLaunch,           // The host launched the next work too late.
  kDevice,           // The work was queued behind a copy, an event or the scheduler.
  kUnknown,          // The next work's launch is not recorded.
};
inline constexpr std::array<Text, 4> kGapCauseNames = {"synchronisation", "launch", "device",
                                                       "unknown"};

struct NamedSpan {
  std::string name;
  Interval span;
};

struct Gap {
  Interval span;
  GapCause cause;
  std::string next;  // The kernel or collective that ends the gap.
  // The host call or device task that fills most of the gap, or the synchronising call before it.
  std::optional<NamedSpan> behind = {};

  int64_t duration_ns() const { return span.end_ns - span.start_ns; }
};

struct Gaps {
  struct OfCause {
    size_t count = 0;
    int64_t total_ns = 0;
    std::vector<Gap> largest;
  };
  std::array<OfCause, kGapCauseNames.size()> by_cause;
  std::vector<Gap> largest;

  const OfCause& of(GapCause cause) const { return by_cause[static_cast<size_t>(cause)]; }
};

Gaps find_gaps(const Trace& trace, size_t most);

}  // namespace npuprof::inline analyse
