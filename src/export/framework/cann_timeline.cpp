#include "export/framework/cann_timeline.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <utility>

#include "export/catalogue.h"
#include "export/export.h"
#include "export/timeline/clip.h"
#include "export/timeline/forwarding_sink.h"

namespace npuprof::inline exporting {
namespace {

class HidingSink final : public ForwardingSink {
 public:
  HidingSink(EventSink& next, bool (*hides)(std::string_view))
      : ForwardingSink(next), hides_(hides) {}

  void slice(const Slice& slice) override {
    if (!hides_(slice.name.view())) return ForwardingSink::slice(slice);
    for (const uint64_t id : slice.flows.outgoing) flow_start(slice.track, slice.start_ns, id);
  }

 private:
  bool (*hides_)(std::string_view);
};

}  // namespace

std::vector<Layer> cann_layers(const Profile& profile, const TimelineDialect& dialect,
                               const FrameworkExport& request) {
  const std::span<const CatalogueEntry> entries = catalogue();
  std::vector<std::vector<Layer>> by_entry(entries.size());
  tbb::parallel_for(size_t{0}, entries.size(), [&](size_t index) {
    const CatalogueEntry& entry = entries[index];
    if (entry.layers != nullptr && !entry.is_on_request &&
        (wants_whole_timeline(request) || request.wants(entry.key))) {
      by_entry[index] = entry.layers(profile, dialect);
    }
    if (dialect.chosen && !entry.follows_chosen_iterations) {
      for (Layer& layer : by_entry[index]) clip(layer, dialect.chosen->window);
    }
  });
  std::vector<Layer> layers;
  for (std::vector<Layer>& some : by_entry) {
    for (Layer& layer : some) add_or_merge(std::move(layer), layers);
  }
  std::stable_sort(layers.begin(), layers.end(),
                   [](const Layer& a, const Layer& b) { return a.sort_index < b.sort_index; });
  return layers;
}

Layer without_slices(Layer layer, bool (*hides)(std::string_view name)) {
  filter_events<HidingSink>(layer, hides);
  return layer;
}

}  // namespace npuprof::inline exporting
