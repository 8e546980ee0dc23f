// Loading a part of a long capture. Records are in no strict order, so every one is still looked
// at, but the bulky sources keep only those near the window. The checks here say afterwards whether
// that was all that the window's tasks need.
//
// The part reaches a second past each side of the window. It reaches back to the start for a graph,
// which was launched there, and to either end for a wait of over a second. Everything is kept with
// --model-id, in a framework's folder, on chips before STARS, from a driver that reports no flips,
// and with sources that are joined by their turn: collectives that the AI CPU drives, and counters
// of the L2 cache, the SoC or a CCU.
#pragma once

#include "model/profile.h"
#include "read/capture/capture.h"
#include "read/decode/host_data.h"
#include "read/link/launches.h"
#include "read/link/runs.h"

namespace npuprof::inline read {

// The sides on which more has to be read.
struct Shortfall {
  bool is_before = false, is_after = false;
};

// Not if some records are joined by their turn, or by the nearest task with their id.
bool can_load_part(const Capture& capture);

// Enough to say when each iteration was.
Capture with_only_step_marks(Capture capture);

// Limits each folder to the window and a margin, on the sides that did not fall short.
void want_around(Interval window, Shortfall shortfall, Capture& capture);

// The name of a collective counts those before it. Where they are not read, HCCL's record of each
// stands in for them.
void place_collectives(const Capture& capture, HostData& host);

class PartCheck {
 public:
  PartCheck(const CaptureFolder& host, Interval window, const Profile& profile);

  void check_tasks(const DeviceRuns& runs, const Device& device);
  // After the last device.
  void check_collectives(const Column<LaunchedTransfer>& transfers, bool are_driven);
  Shortfall shortfall() const { return shortfall_; }

 private:
  void lacks_earlier(bool does) { shortfall_.is_before |= does && read_.start_ns != INT64_MIN; }
  void lacks_later(bool does) { shortfall_.is_after |= does && read_.end_ns != INT64_MAX; }

  Interval window_;
  Interval read_{INT64_MIN, INT64_MAX};
  const Profile& profile_;
  bool is_part_;
  Shortfall shortfall_;
};

}  // namespace npuprof::inline read
