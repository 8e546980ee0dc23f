// The shape that layers of samples share: each sample gives a few counter events.
#pragma once

#include <fmt/core.h>

#include <memory>
#include <span>
#include <vector>

#include "export/timeline/layers.h"
#include "export/timeline/samples/places.h"
#include "model/sampled.h"

namespace npuprof::inline exporting {

// Names that hold a number, such as "HBM 3/Read". Copies share the text.
class NumberedNames {
 public:
  NumberedNames(size_t count, std::string_view pattern) {
    for (size_t number = 0; number < count; ++number) {
      texts_->push_back((*pool_)[pool_->intern(fmt::format(fmt::runtime(pattern), number))]);
    }
  }
  Text operator[](size_t number) const { return (*texts_)[number]; }

 private:
  std::shared_ptr<StringPool> pool_ = std::make_shared<StringPool>();
  std::shared_ptr<std::vector<Text>> texts_ = std::make_shared<std::vector<Text>>();
};

// One recorded sample, with the series around it.
template <class Sample>
struct Turn {
  const Series<Sample>& series;
  std::span<const Sample> rows;
  size_t index;
  int64_t time_ns;  // As the dialect shows it.

  const Sample& operator*() const { return rows[index]; }
  const Sample* operator->() const { return &rows[index]; }
  // For the first row of a moment, all rows of that moment. For the others, none.
  std::span<const Sample> moment() const {
    const int64_t now_ns = rows[index].time_ns;
    if (index > 0 && rows[index - 1].time_ns == now_ns) return {};
    size_t end = index;
    while (end < rows.size() && rows[end].time_ns == now_ns) ++end;
    return rows.subspan(index, end - index);
  }
};

// `emit(turn, sink)` gives the events of each recorded sample.
template <class Sample, class Emit>
EventSource sample_events(const Sampled<Sample>& from, const TimelineDialect& dialect, Emit emit) {
  const auto rows = from.recorded();
  const int64_t shift = shift_ns(dialect, *from.session);
  return {rows.size(), [=](size_t begin, size_t end, EventSink& sink) {
            for (size_t row = begin; row < end; ++row) {
              emit(Turn<Sample>{*from.series, rows, row, rows[row].time_ns + shift}, sink);
            }
          }};
}

// A layer for each device that has such samples. `make_emit(from)` is called once for each.
template <class Sample, class MakeEmit>
Layers sample_layers(const Profile& profile, const TimelineDialect& dialect, SampleLayer place,
                     MakeEmit make_emit, std::string_view tag = {}) {
  Layers layers;
  for (const Sampled<Sample>& from : find_samples<Sample>(profile, tag)) {
    if (from.recorded().empty()) continue;
    layers.push_back(make_sample_layer(profile, dialect, *from.device, place));
    layers.back().sources.push_back(sample_events(from, dialect, make_emit(from)));
  }
  return layers;
}

}  // namespace npuprof::inline exporting
