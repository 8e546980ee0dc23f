#include <map>
#include <set>

#include "export/timeline/part_layers.h"
#include "export/timeline/samples/counters.h"
#include "model/offload_rows.h"

namespace npuprof::inline exporting {
namespace {

constexpr uint32_t kDpuSortIndex = 8;

Layer dpu_layer(const Profile& profile, const TimelineDialect& dialect,
                const Sampled<DpuTask>& from, uint16_t number, const std::set<uint16_t>& streams) {
  const Device numbered{.id = number};
  Layer layer = make_layer(profile, &numbered,
                           dialect.samples == SampleStyle::kNative ? "CANN" : "DPU", kDpuSortIndex);
  layer.label = fmt::format("DPU {}", number);
  for (const uint16_t stream : streams)
    layer.tracks.push_back({stream, fmt::format("Stream {}", stream)});
  layer.sources.push_back(
      sample_events(from, dialect, [&profile, number](const Turn<DpuTask>& row, EventSink& sink) {
        if (row->device != number) return;
        sink.slice({row->stream, profile.strings[row->name], row.time_ns,
                    row->end_ns - row->time_ns,
                    arguments_of(*row, profile.strings, ArgumentsFor::kTimeline).all()});
      }));
  return layer;
}

}  // namespace

Layers ccu_layers(const Profile& profile, const TimelineDialect& dialect) {
  Layers layers =
      sample_layers<CcuInstruction>(profile, dialect, SampleLayer::kCcu, [&](const auto& /*from*/) {
        return [&text = profile.strings](const Turn<CcuInstruction>& row, EventSink& sink) {
          sink.slice({0, text[row->name], row.time_ns, row->duration_ns,
                      arguments_of(*row, text, ArgumentsFor::kTimeline).all()});
        };
      });
  for (Layer& layer : layers) layer.tracks = {{0, "Communication"}};
  return layers;
}

Layers dpu_layers(const Profile& profile, const TimelineDialect& dialect) {
  Layers layers;
  for (const auto& from : find_samples<DpuTask>(profile)) {
    std::map<uint16_t, std::set<uint16_t>> streams;  // By DPU.
    for (const DpuTask& task : from.recorded()) streams[task.device].insert(task.stream);
    for (const auto& [number, of_dpu] : streams)
      layers.push_back(dpu_layer(profile, dialect, from, number, of_dpu));
  }
  return layers;
}

}  // namespace npuprof::inline exporting
