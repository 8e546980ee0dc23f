// What kept the host from launching work, at each moment.
#pragma once

#include <array>
#include <span>

#include "base/say.h"
#include "model/answer_table.h"
#include "model/trace/trace.h"

namespace npuprof::inline analyse {

// The first six are what the host was busy with. Where two overlap, the earlier in this list
// counts.
enum class GapCause : uint8_t {
  kCollection,
  kCompilation,
  kDataLoader,
  kSynchronisation,  // The host had waited for the device, so nothing was queued.
  kAllocation,
  kCopy,
  kLaunch,      // The host launched the next work too late, for no such reason.
  kDevice,      // The work was queued, but stood behind an event or the scheduler.
  kUnknown,     // The next work's launch is not recorded.
  kScheduling,  // The moment that any device needs between two tasks.
};
inline constexpr size_t kStallCauses = 6;
inline constexpr std::array<const char*, 10> kGapCauseNames = {
    to_say("gc"),         to_say("compilation"), to_say("data_loader"), to_say("synchronisation"),
    to_say("allocation"), to_say("copy"),        to_say("launch"),      to_say("device"),
    to_say("unknown"),    to_say("scheduling")};

using TimeByCause = std::array<int64_t, kGapCauseNames.size()>;

struct Stall : Interval {
  GapCause cause;
};

// A call that can wait for the device.
struct BlockingCall : HostSpan {
  GapCause cause;
};

class HostActivity {
 public:
  explicit HostActivity(const Trace& trace);

  // Adds how long the host stalled within the span, by cause, and returns the sum. `hint` speeds up
  // calls whose spans follow each other; it starts as 0.
  int64_t add_stalls(Interval span, std::span<int64_t> by_cause, size_t& hint) const;

  struct Total {
    size_t count = 0;
    int64_t ns = 0;
    NamedSpan longest{};
  };
  const Total& total(GapCause cause) const { return totals_[static_cast<size_t>(cause)]; }
  const Column<BlockingCall>& blocking_calls() const { return blocking_; }  // By end.

 private:
  Column<Stall> stalls_;  // In order, and none overlaps another.
  Column<BlockingCall> blocking_;
  std::array<Total, kStallCauses> totals_;
};

// Whether a task of that name copies or sets memory.
bool is_copy_task(std::string_view name);

}  // namespace npuprof::inline analyse
