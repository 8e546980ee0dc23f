#include <algorithm>
#include <array>
#include <memory>

#include "export/timeline/part_layers.h"
#include "export/timeline/samples/counters.h"
#include "model/core_rows.h"

namespace npuprof::inline exporting {
namespace {

template <class Sample>
std::vector<const Series<Sample>*> by_core(const Device& device) {
  auto all = device.samples.all<Sample>();
  const auto key = [](const Series<Sample>* series) {
    const CoreOfGroup place = series->rows.front().place;
    return std::pair(place.group, place.core);
  };
  std::stable_sort(all.begin(), all.end(), [&](auto* a, auto* b) { return key(a) < key(b); });
  return all;
}

std::string name_of(CoreOfGroup place) {
  return fmt::format("Group{}-{}", place.group, place.core_name().view());
}

// The vendor has all pipes of a core on one track, and its C++ cuts durations off to microseconds.
void add_intervals(const Sampled<PipeInterval>& from, const TimelineDialect& dialect,
                   Layer& layer) {
  const SampleStyle style = dialect.samples;
  const auto first_track = static_cast<uint32_t>(layer.tracks.size());
  const std::string core = name_of(from.rows().front().place);
  if (style == SampleStyle::kPlain) {
    for (const Text pipe : PipeInterval::kNames) {
      layer.tracks.push_back(
          {static_cast<uint32_t>(layer.tracks.size()), fmt::format("{} {}", core, pipe.view())});
    }
  } else {
    layer.tracks.push_back({first_track, core});
  }
  layer.sources.push_back(
      sample_events(from, dialect, [=](const Turn<PipeInterval>& row, EventSink& sink) {
        const bool is_native = style == SampleStyle::kNative;
        const std::array<Argument, 3> arguments = {{{"Core Type", row->place.core_name()},
                                                    {"Block Id", row->block},
                                                    {"Checkpoint Info", row->checkpoint}}};
        sink.slice({first_track + (style == SampleStyle::kPlain ? row->pipe : 0),
                    PipeInterval::kNames[row->pipe], row.time_ns,
                    row->duration_ns - (is_native ? row->duration_ns % 1000 : 0),
                    std::span(arguments).first(row->is_checkpoint && !is_native ? 3 : 2)});
      }));
}

void add_samples(const Sampled<PipeSample>& from, const TimelineDialect& dialect, Layer& layer) {
  static constexpr std::array<Text, kSampledPipes> kPipes = {"Vector", "Scalar", "Cube",
                                                             "Mte1",   "Mte2",   "Mte3"};
  static constexpr std::array<Text, 4> kFlows = {"Latency Read", "Latency Write", "Bandwidth Read",
                                                 "Bandwidth Write"};
  const CoreOfGroup place = from.rows().front().place;
  const auto names = std::make_shared<StringPool>();
  const StringId cycles = names->intern(name_of(place) + " cycles");
  const StringId flow = names->intern(fmt::format("Group{} flow", place.group));
  layer.sources.push_back(
      sample_events(from, dialect, [=](const Turn<PipeSample>& row, EventSink& sink) {
        const auto emit = [&](StringId name, const auto& labels, const auto& numbers) {
          std::array<Argument, kSampledPipes> values;
          for (size_t index = 0; index < labels.size(); ++index)
            values[index] = {labels[index], numbers[index]};
          sink.counters(0, (*names)[name], row.time_ns, std::span(values).first(labels.size()));
        };
        emit(cycles, kPipes, row->cycles);
        if (place.core == 0) emit(flow, kFlows, row->flow);
      }));
}

}  // namespace

Layers pipe_layers(const Profile& profile, const TimelineDialect& dialect) {
  Layers layers;
  for (const Device& device : profile.devices) {
    Layer layer = make_sample_layer(profile, dialect, device, SampleLayer::kPipes);
    layer.tracks_have_order = false;
    for (const auto* series : by_core<PipeInterval>(device)) {
      add_intervals({&device, &device.session, series}, dialect, layer);
    }
    for (const auto* series : by_core<PipeSample>(device)) {
      if (dialect.shows_extras()) add_samples({&device, &device.session, series}, dialect, layer);
    }
    if (!layer.sources.empty()) layers.push_back(std::move(layer));
  }
  return layers;
}

}  // namespace npuprof::inline exporting
