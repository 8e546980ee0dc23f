#include <array>
#include <memory>

#include "analyse/overlap.h"
#include "export/timeline/layers.h"
#include "export/timeline/samples/places.h"

namespace npuprof::inline exporting {

Layers overlap_layers(const Profile& profile, const TimelineDialect& dialect) {
  static constexpr std::array<Text, Overlap::kActivities> kNames = {
      "Computing", "Communication", "Communication(Not Overlapped)", "Free"};
  Layers layers;
  for (const Device& device : profile.devices) {
    std::optional<Overlap> shown = shown_overlap(profile, device, dialect);
    if (!shown) continue;
    const auto overlap = std::make_shared<Overlap>(std::move(*shown));
    Layer layer = make_layer(
        profile, &device, "Overlap Analysis",
        dialect.overlap_sort_index + layers_ahead(dialect, device, SampleLayer::kOverlap));
    layer.tracks_have_order = dialect.overlap_tracks_have_order;
    const int64_t shift = shift_ns(dialect, device.session);
    for (uint32_t track = 0; track < kNames.size(); ++track) {
      layer.tracks.push_back({track, std::string(kNames[track].view())});
      const auto emit = [overlap, track, shift](size_t begin, size_t end, EventSink& sink) {
        for (size_t row = begin; row < end; ++row) {
          const auto [start_ns, end_ns] = overlap->intervals[track][row];
          sink.alike_slice({track, kNames[track], start_ns + shift, end_ns - start_ns}, {});
        }
      };
      layer.sources.push_back({overlap->intervals[track].size(), emit});
    }
    layers.push_back(std::move(layer));
  }
  return layers;
}

}  // namespace npuprof::inline exporting
