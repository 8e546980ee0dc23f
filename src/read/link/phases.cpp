#include "read/link/phases.h"

#include <cmath>
#include <optional>

#include "base/sort.h"
#include "model/phase_rows.h"

namespace npuprof::inline read {
namespace {

Column<TurnPhase> place_turn_phases(const DeviceRuns& runs, const Column<RawTurnPhase>& raw) {
  Column<TurnPhase> phases;
  phases.reserve(raw.size());
  for (const RawTurnPhase& each : raw) {
    const bool is_of_cores = each.phase >= TurnPhase::kFirstOfCores;
    const ReportedIds ids = runs.shown(runs.ids_of(each.ids, is_of_cores ? kCoreEntry : kCpuEntry));
    phases.push_back({runs.clock.to_ns(each.ticks),
                      std::llround(runs.clock.duration_ns(each.end_ticks - each.ticks)), ids.task,
                      ids.stream, each.turn, each.phase});
  }
  return phases;
}

// A copy that lacks one of its three states was under way as recording began or ended.
Column<FirmwareCopy> pair_copy_states(const DeviceRuns& runs, const Column<RawCopyState>& states) {
  using enum SchedulerRecord::TaskState::State;
  struct Open {
    std::optional<uint64_t> received, started;
  };
  absl::flat_hash_map<uint32_t, Open> open;
  Column<FirmwareCopy> copies;
  const Clock& clock = runs.clock;
  for (const auto& [ticks, copy] : states) {
    Open& known = open[join_id(copy.ids)];
    if (copy.state == kReceived) known = {.received = ticks};
    if (copy.state == kStarted) known.started = ticks;
    if (copy.state != kEnded) continue;
    if (known.received && known.started) {
      copies.push_back(
          {clock.to_ns(*known.started), std::llround(clock.duration_ns(ticks - *known.started)),
           clock.to_ns(*known.received), runs.stream_of(copy.ids.stream), copy.ids.task});
    }
    known = {};
  }
  sort_nearly_sorted(copies, kByTime);
  return copies;
}

}  // namespace

void attach_phases(const DeviceRuns& runs, const DeviceData& data, Device& device) {
  device.samples.add<TurnPhase>().rows = place_turn_phases(runs, data.ai_cpu.turn_phases);
  device.samples.add<FirmwareCopy>().rows = pair_copy_states(runs, data.copy_states);
}

}  // namespace npuprof::inline read
