#include <algorithm>
#include <cmath>

#include "analysis/frequency.h"
#include "model/script_time.h"
#include "timeline/layers.h"

namespace npuprof {
namespace {

constexpr uint32_t kFrequencySortIndex = 15;
constexpr uint32_t kVoltageSortIndex = 16;
// Filling stops after ten minutes, so that a wrong end time cannot fill the disk. A repeat says
// nothing new, so the picture stays the same.
constexpr size_t kMostFillers = 600'000;

EventSource plain_counter(Text name, Text unit, std::vector<LevelChange> levels) {
  const size_t count = levels.size();
  return {count,
          [name, unit, levels = std::move(levels)](size_t begin, size_t end, EventSink& sink) {
            for (size_t row = begin; row < end; ++row) {
              sink.counter(name, unit, levels[row].time_ns, levels[row].value);
            }
          }};
}

// The levels with one more at the end, and between any two a repeat of the earlier each
// millisecond. Repeats are worked out in floating-point microseconds, as the script does.
void add_filled_counter(Text name, Text unit, std::vector<LevelChange> levels, const Device& device,
                        const TimelineDialect& dialect, Layer& layer) {
  const Session& session = device.session;
  for (LevelChange& level : levels) level.time_ns += session.script_shift_ns;
  levels.push_back({session.end_ns.value_or(levels.back().time_ns + 1000), levels.back().value});
  size_t fillers_left = kMostFillers;
  for (size_t index = 0; index < levels.size(); ++index) {
    const LevelChange level = levels[index];
    const double from_us = to_script_micros(level.time_ns);
    size_t fillers = 0;
    if (index + 1 < levels.size()) {
      const double gap_us = to_script_micros(levels[index + 1].time_ns) - from_us;
      fillers = std::min(fillers_left, static_cast<size_t>(std::max(0.0, gap_us - 1) / 1000));
      fillers_left -= fillers;
    }
    const auto emit = [=, start_ns = dialect.chosen ? 0 : session.start_ns](
                          size_t begin, size_t end, EventSink& sink) {
      for (size_t step = begin; step < end; ++step) {
        const int64_t time_ns = step == 0
                                    ? level.time_ns
                                    : as_script_prints(from_us + static_cast<double>(step) * 1000);
        if (time_ns >= start_ns) sink.counter(name, unit, time_ns, level.value);
      }
    };
    layer.sources.push_back({fillers + 1, emit});
  }
}

}  // namespace

Layers frequency_layers(const Profile& profile, const TimelineDialect& dialect) {
  constexpr Text kName = "AI Core Freq";
  Layers layers;
  for (const Device& device : profile.devices) {
    Layer layer = make_layer(profile, &device, std::string(kName.view()), kFrequencySortIndex);
    if (dialect.fills_counters_every_ms) {
      const LevelChange nominal{device.clock_sync_ns, static_cast<uint32_t>(device.nominal_mhz)};
      add_filled_counter(kName, "MHz",
                         device.core_mhz.empty() ? std::vector{nominal} : device.core_mhz, device,
                         dialect, layer);
    } else {
      layer.sources.assign(dialect.repeats_frequency ? 2 : 1,
                           plain_counter(kName, "MHz", frequency_during_session(device)));
    }
    layers.push_back(std::move(layer));
  }
  return layers;
}

Layers voltage_layers(const Profile& profile, const TimelineDialect& dialect) {
  Layers layers;
  for (const Device& device : profile.devices) {
    Layer layer = make_layer(profile, &device, "Voltage Info", kVoltageSortIndex);
    const auto add = [&](Text name, const std::vector<LevelChange>& levels) {
      if (levels.empty() || !dialect.shows_voltage) return;
      if (dialect.fills_counters_every_ms) {
        add_filled_counter(name, "mV", levels, device, dialect, layer);
      } else {
        layer.sources.push_back(plain_counter(name, "mV", levels));
      }
    };
    add("Aicore Voltage", device.core_millivolts);
    add("Bus Voltage", device.bus_millivolts);
    if (!layer.sources.empty()) layers.push_back(std::move(layer));
  }
  return layers;
}

}  // namespace npuprof
