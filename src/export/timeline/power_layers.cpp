#include <algorithm>
#include <cmath>

#include "export/timeline/layers.h"
#include "export/timeline/samples/counters.h"
#include "model/frequency.h"
#include "model/sample_rows.h"
#include "model/script_time.h"

namespace npuprof::inline exporting {
namespace {

constexpr uint32_t kFrequencySortIndex = 15;
constexpr uint32_t kVoltageSortIndex = 16;
// Filling stops after ten minutes, so that a wrong end time cannot fill the disk. A repeat says
// nothing new, so the picture stays the same.
constexpr size_t kMaxFillers = 600'000;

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
  size_t fillers_left = kMaxFillers;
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

constexpr Text kFrequencyName = "AI Core Freq";

Layer make_frequency_layer(const Profile& profile, const Device& device) {
  return make_layer(profile, &device, std::string(kFrequencyName.view()), kFrequencySortIndex);
}

Layers die_frequency_layers(const Profile& profile, const TimelineDialect& dialect) {
  const bool is_script = dialect.samples == SampleStyle::kScript;
  const NumberedNames names(LowPowerSample::kDiesWithCores, "AI Core Freq Die {}");
  Layers layers;
  for (const auto& from : find_samples<LowPowerSample>(profile)) {
    layers.push_back(make_frequency_layer(profile, *from.device));
    layers.back().sources.push_back(
        sample_events(from, dialect, [=](const Turn<LowPowerSample>& row, EventSink& sink) {
          if (!row->has_cores()) return;
          const Argument value{is_script ? Text("value") : Text("MHz"), row->core_mhz()};
          sink.counters(is_script ? row->die : 0, names[row->die], row.time_ns, {&value, 1});
        }));
  }
  return layers;
}

}  // namespace

Layers frequency_layers(const Profile& profile, const TimelineDialect& dialect) {
  // The vendor's script has the dies' frequencies only under low_power, and its C++ under both.
  const bool leaves_dies_out = dialect.samples == SampleStyle::kScript && !dialect.is_asked_for;
  Layers layers = leaves_dies_out ? Layers() : die_frequency_layers(profile, dialect);
  for (const Device& device : profile.devices) {
    if (!dialect.shows_frequency || !device.samples.all<LowPowerSample>().empty()) continue;
    Layer layer = make_frequency_layer(profile, device);
    if (dialect.fills_counters_every_ms) {
      const LevelChange nominal{device.clock_sync_ns, static_cast<uint32_t>(device.nominal_mhz)};
      add_filled_counter(kFrequencyName, "MHz",
                         device.core_mhz.empty() ? std::vector{nominal} : device.core_mhz, device,
                         dialect, layer);
    } else {
      layer.sources.assign(dialect.repeats_frequency ? 2 : 1,
                           plain_counter(kFrequencyName, "MHz", frequency_during_session(device)));
    }
    layers.push_back(std::move(layer));
  }
  return layers;
}

Layers low_power_layers(const Profile& profile, const TimelineDialect& dialect) {
  if (dialect.samples != SampleStyle::kPlain) return die_frequency_layers(profile, dialect);
  constexpr size_t kMaxDies = 8;
  constexpr size_t kHalf = LowPowerSample::kHardwareValues;
  const NumberedNames dies(kMaxDies, "Die {}");
  const std::array sources = {NumberedNames(kHalf, "hardware{}"),
                              NumberedNames(kHalf, "firmware{}")};
  return sample_layers<LowPowerSample>(
      profile, dialect, SampleLayer::kLowPower, [&](const auto& /*from*/) {
        return [=](const Turn<LowPowerSample>& row, EventSink& sink) {
          std::array<Argument, 2 * kHalf> values;
          for (size_t index = 0; index < values.size(); ++index) {
            values[index] = {sources[index / kHalf][index % kHalf], row->values[index]};
          }
          sink.counters(0, dies[row->die], row.time_ns, values);
        };
      });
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

}  // namespace npuprof::inline exporting
