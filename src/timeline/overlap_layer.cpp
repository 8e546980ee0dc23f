#include <array>
#include <memory>

#include "analysis/overlap.h"
#include "timeline/layers.h"
#include "timeline/samples/places.h"

namespace npuprof {

Layers overlap_layers(const Profile& profile, const TimelineDialect& dialect) {
  static constexpr std::array<Text, Overlap::kActivities> kNames = {
      "Computing", "Communication", "Communication(Not Overlapped)", "Free"};
  Layers layers;
  for (const Device& device : profile.devices) {
    const auto overlap = std::make_shared<Overlap>(analyse_overlap(
        profile, device, dialect.overlap_truncates_durations, dialect.uses_script_collectives));
    if (overlap->of(Activity::kComputing).empty() &&
        overlap->of(Activity::kCommunication).empty() &&
        (dialect.overlap_needs_computing || overlap->of(Activity::kFree).empty())) {
      continue;
    }
    Layer layer = make_layer(
        profile, &device, "Overlap Analysis",
        dialect.overlap_sort_index + layers_ahead(dialect, device, SampleLayer::kOverlap));
    layer.tracks_have_order = dialect.overlap_tracks_have_order;
    const int64_t shift = shift_ns(dialect, device.session);
    for (uint32_t track = 0; track < kNames.size(); ++track) {
      layer.tracks.push_back({track, std::string(kNames[track].view())});
      const auto emit = [overlap, track, shift](size_t begin, size_t end, EventSink& sink) {
        for (size_t row = begin; row < end; ++row) {
          const auto [start_ns, end_ns] = overlap->stretches[track][row];
          sink.alike_slice({track, kNames[track], start_ns + shift, end_ns - start_ns}, {});
        }
      };
      layer.sources.push_back({overlap->stretches[track].size(), emit});
    }
    layers.push_back(std::move(layer));
  }
  return layers;
}

}  // namespace npuprof
