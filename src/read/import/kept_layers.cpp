#include "read/import/kept_layers.h"

#include <algorithm>

#include "base/sort.h"

namespace npuprof::inline read {

void KeptLayers::add(Event event, std::span<const Argument> arguments, Column<Event>& events) {
  event.first_argument = kept_->arguments.size();
  event.argument_count = static_cast<uint32_t>(arguments.size());
  kept_->arguments.insert(kept_->arguments.end(), arguments.begin(), arguments.end());
  events.push_back(event);
}

std::vector<Layer> KeptLayers::finish(std::optional<Interval> window) && {
  const auto slice_of = [kept = kept_](const Event& event) -> Slice {
    return {event.track,
            kept->strings[event.name],
            event.start_ns,
            event.end_ns - event.start_ns,
            std::span(kept->arguments).subspan(event.first_argument, event.argument_count),
            {},
            kept->strings[event.category]};
  };
  const auto is_outside = [&](const Event& event) {
    // The window comes from another file of the export, which rounds the same times differently.
    return window &&
           (event.start_ns + kSameTimeNs >= window->end_ns ||
            std::max(event.start_ns + kSameTimeNs, event.end_ns - kSameTimeNs) < window->start_ns);
  };
  std::vector<Layer> layers;
  for (auto& [number, events] : kept_->layers) {
    for (Column<Event>* some : {&events.slices, &events.moments, &events.readings}) {
      std::erase_if(*some, is_outside);
      sort_nearly_sorted(*some, kOuterFirst);
    }
    std::erase_if(events.arrow_ends, [&](const ArrowEnd& end) {
      return is_outside({end.time_ns, end.time_ns});
    });
    if (events.slices.empty() && events.moments.empty() && events.readings.empty()) continue;
    layers.emplace_back(std::move(events.head)).sources = {
        source_of(events.slices,
                  [slice_of](const Event& each, EventSink& sink) { sink.slice(slice_of(each)); }),
        source_of(events.moments,
                  [slice_of](const Event& each, EventSink& sink) { sink.instant(slice_of(each)); }),
        source_of(events.readings,
                  [slice_of](const Event& each, EventSink& sink) {
                    const Slice reading = slice_of(each);
                    sink.counters(reading.track, reading.name, reading.start_ns, reading.arguments);
                  }),
        source_of(events.arrow_ends,
                  [](const ArrowEnd& end, EventSink& sink) { sink.arrow_end(end); })};
  }
  std::ranges::stable_sort(layers, {}, &Layer::sort_index);
  return layers;
}

}  // namespace npuprof::inline read
