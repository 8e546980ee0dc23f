#include "read/link/power.h"

namespace npuprof::inline read {
namespace {

constexpr uint32_t kAssumedMillivolts = 900;

std::vector<LevelChange> place(const Clock& clock, const PowerSeries& series, uint32_t assumed) {
  if (!series) return {};
  const uint64_t sync_ticks = clock.setup().sync_ticks;
  std::vector<LevelChange> levels = {{clock.to_ns(sync_ticks), assumed}};
  for (const PowerChange& change : *series) {
    if (change.ticks < sync_ticks) {
      levels.front().value = change.value;
    } else {
      levels.push_back({clock.to_ns(change.ticks), change.value});
    }
  }
  return levels;
}

}  // namespace

void attach_power(const Clock& clock, const DeviceData& data, Device& device) {
  const auto& info = data.power_info;
  device.clock_sync_ns = clock.to_ns(clock.setup().sync_ticks);
  device.core_mhz =
      place(clock, data.frequency_log ? data.frequency_log : info[PowerRecord::kCoreMhz],
            static_cast<uint32_t>(device.nominal_mhz));
  device.core_millivolts = place(clock, info[PowerRecord::kCoreMillivolts], kAssumedMillivolts);
  device.bus_millivolts = place(clock, info[PowerRecord::kBusMillivolts], kAssumedMillivolts);
}

}  // namespace npuprof::inline read
