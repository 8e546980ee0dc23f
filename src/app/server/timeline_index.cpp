#include "app/server/timeline_index.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <array>
#include <cmath>
#include <deque>
#include <utility>

#include "base/sort.h"

namespace npuprof::inline app::server {
namespace {

constexpr size_t kSamples = 10'000;

class TimeSampler final : public EventSink {
 public:
  void slice(const Slice& slice) override { add(slice.start_ns); }
  void counter(Text /*name*/, Text /*unit*/, int64_t time_ns, Cell /*value*/) override {
    add(time_ns);
  }
  void flow_start(uint32_t /*track*/, int64_t /*time_ns*/, uint64_t /*id*/) override {}

  std::vector<int64_t> times;

 private:
  void add(int64_t ns) {
    if (ns > -kLatestNs && ns < kLatestNs) times.push_back(ns);
  }
};

// A month to each side of the middle event.
Interval plausible_times(std::span<const Layer> layers) {
  size_t items = 0;
  for (const Layer& layer : layers) {
    for (const EventSource& source : layer.sources) items += source.items;
  }
  TimeSampler sampler;
  // Most items of a source may give no event.
  for (size_t stride = items / kSamples + 1; stride > 0 && sampler.times.size() < kSamples / 100;
       stride /= 2) {
    size_t next = 0;
    sampler.times.clear();
    for (const Layer& layer : layers) {
      for (const EventSource& source : layer.sources) {
        for (; next < source.items; next += stride) source.emit(next, next + 1, sampler);
        next -= source.items;
      }
    }
  }
  std::ranges::sort(sampler.times);
  const int64_t middle_ns = sampler.times.empty() ? 0 : sampler.times[sampler.times.size() / 2];
  return {middle_ns - kMonthNs, middle_ns + kMonthNs};
}

// Holds a track while its events are still being added.
struct Pile {
  IndexedTrack track;
  int64_t order = 0;
  LaneStack slices;
  Column<Reading> readings;

  void finish() {
    for (PackedSlices& lane : slices.finish()) track.lanes.emplace_back(std::move(lane));
    sort_nearly_sorted(readings, kByTime);
    track.series = Series(std::move(readings));
  }
};

class Gatherer final : public EventSink {
 public:
  void read(const Layer& layer, Interval plausible, int64_t host_ahead_ns) {
    plausible_ = plausible;
    group.layer = &layer;
    group.ahead_ns = group.is_on_host() ? host_ahead_ns : 0;
    for (const Track& track : layer.tracks) {
      Pile& pile = pile_of(track.id);
      pile.track.name = track.name;
      pile.order = track.order.value_or(track.id);
    }
    for (const EventSource& source : layer.sources) {
      for (size_t row = 0; row < source.items; ++row, ++item_) source.emit(row, row + 1, *this);
    }
    name_counters();
    tbb::parallel_for(size_t{0}, piles.size(), [&](size_t at) { piles[at].finish(); });
    std::ranges::stable_sort(piles, {}, &Pile::order);
  }

  void slice(const Slice& slice) override {
    const int64_t duration_ns = std::max<int64_t>(slice.duration_ns, 0);
    if (!admits(slice.start_ns, duration_ns)) return;
    group.has_details |=
        !slice.arguments.empty() || !slice.flows.outgoing.empty() || slice.flows.incoming != 0;
    const uint32_t name = name_of(slice.name);
    SliceName& sums = group.names[name];
    // Only damaged durations come near the limit.
    sums.total_ns += std::min(duration_ns, INT64_MAX - sums.total_ns);
    sums.longest_ns = std::max(sums.longest_ns, duration_ns);
    const int64_t start_ns = slice.start_ns - group.ahead_ns;
    pile_of(slice.track).slices.add({start_ns, start_ns + duration_ns, name, item_});
  }
  void counter(Text name, Text unit, int64_t time_ns, Cell value) override {
    add_reading(name, unit, time_ns, value);
  }
  void counters(uint32_t /*track*/, Text name, int64_t time_ns,
                std::span<const Argument> values) override {
    for (const Argument& each : values) add_reading(name, each.name, time_ns, each.value);
  }
  void flow_start(uint32_t /*track*/, int64_t /*time_ns*/, uint64_t /*id*/) override {}

  std::deque<Pile> piles;
  TrackGroup group{};
  uint64_t events = 0, strays = 0;

 private:
  struct RecentName {
    std::string_view text;
    uint32_t number = 0;
  };

  // A timeline's file does not say whether a value's key is its unit or the name of one series of
  // several. It is taken for the unit where the counter has no other.
  void name_counters() {
    absl::flat_hash_map<std::string_view, size_t> series_by_name;
    for (const auto& entry : reading_piles_) ++series_by_name[entry.first.first];
    for (auto& [key, pile] : reading_piles_) {
      if (series_by_name[key.first] > 1)
        pile->track.name += ": " + std::exchange(pile->track.unit, "");
    }
  }

  bool admits(int64_t start_ns, int64_t duration_ns) {
    const bool is_plausible = start_ns >= plausible_.start_ns && start_ns <= plausible_.end_ns &&
                              duration_ns <= plausible_.end_ns - start_ns;
    ++(is_plausible ? events : strays);
    return is_plausible;
  }

  Pile& pile_of(uint32_t id) {
    if (last_pile_ != nullptr && last_pile_->track.id == id) return *last_pile_;
    Pile*& pile = slice_piles_[id];
    if (pile == nullptr) {
      pile = &piles.emplace_back(Pile{{.id = id, .name = fmt::format("Track {}", id)}, id});
    }
    return *(last_pile_ = pile);
  }

  // Layers keep each text in one place, so its address spares most looks at its bytes.
  uint32_t name_of(Text text) {
    const std::string_view view = text.view();
    RecentName& recent =
        recent_names_[reinterpret_cast<uintptr_t>(view.data()) * 0x9E3779B97F4A7C15U >> 54];
    if (recent.text.data() != view.data() || recent.text.size() != view.size()) {
      recent = {view, by_text_.try_emplace(view, group.names.size()).first->second};
      if (recent.number == group.names.size()) group.names.push_back({text});
    }
    ++group.names[recent.number].count;
    return recent.number;
  }

  void add_reading(Text name, Text part, int64_t time_ns, Cell cell) {
    if (cell.kind() == Cell::Kind::kMissing || cell.kind() == Cell::Kind::kText) return;
    const double value =
        cell.kind() == Cell::Kind::kReal ? cell.real().value : static_cast<double>(cell.integer());
    if (!std::isfinite(value) || !admits(time_ns, 0)) return;
    Pile*& pile = reading_piles_[{name.view(), part.view()}];
    if (pile == nullptr) {
      pile = &piles.emplace_back(
          Pile{{.name = std::string(name.view()), .unit = std::string(part.view())}, INT64_MAX});
    }
    pile->readings.push_back({time_ns - group.ahead_ns, value});
  }

  Interval plausible_{};
  uint32_t item_ = 0;
  Pile* last_pile_ = nullptr;
  absl::flat_hash_map<uint32_t, Pile*> slice_piles_;
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, Pile*> reading_piles_;
  std::array<RecentName, 1024> recent_names_{};
  absl::flat_hash_map<std::string_view, uint32_t> by_text_;
};

// The times of events taken at even intervals, in order.
std::vector<int64_t> sample_times(const TimelineIndex& index) {
  const size_t stride = index.events / kSamples + 1;
  std::vector<int64_t> times;
  size_t next = 0;
  const auto sample = [&](const auto& items, auto time_of) {
    for (; next < items.size(); next += stride) times.push_back(items[next].*time_of);
    next -= items.size();
  };
  for (const IndexedTrack& track : index.tracks) {
    for (const Lane& lane : track.lanes) sample(lane.leaves(), &IndexedSlice::start_ns);
    sample(track.series.leaves(), &Reading::time_ns);
  }
  std::ranges::sort(times);
  return times;
}

// Returns the interval from the first to the last start or end of an event within the bounds.
Interval hull_within(const std::vector<IndexedTrack>& tracks, Interval bounds, bool with_readings) {
  Interval hull{bounds.end_ns, bounds.start_ns};
  const auto widen = [&](const auto& leaves, auto time_of) {
    const auto first_from = [&](int64_t ns) {
      return first_row_not(leaves.size(), [&](size_t row) { return leaves[row].*time_of < ns; });
    };
    const size_t first = first_from(bounds.start_ns), end = first_from(bounds.end_ns + 1);
    if (first >= end) return;
    hull = {std::min(hull.start_ns, leaves[first].*time_of),
            std::max(hull.end_ns, leaves[end - 1].*time_of)};
  };
  for (const IndexedTrack& track : tracks) {
    if (with_readings) widen(track.series.leaves(), &Reading::time_ns);
    for (const Lane& lane : track.lanes) {
      widen(lane.leaves(), &IndexedSlice::start_ns);
      widen(lane.leaves(), &IndexedSlice::end_ns);
    }
  }
  return hull;
}

bool is_empty(Interval span) { return span.end_ns <= span.start_ns; }

// The bounds enclose the middle four fifths of the events, with wide margins.
Interval bounds_of_focus(const std::vector<int64_t>& times, Interval span) {
  constexpr int64_t kMargins = 20, kLeastMarginNs = 1'000'000'000;
  const auto within = [&](int64_t ns) { return std::clamp(ns, span.start_ns, span.end_ns); };
  const int64_t first_ns = within(times[times.size() / 10]);
  const int64_t last_ns = within(times[times.size() - 1 - times.size() / 10]);
  const int64_t margin_ns = std::max((last_ns - first_ns) * kMargins, kLeastMarginNs);
  return {first_ns - margin_ns, last_ns + margin_ns};
}

class Finder final : public EventSink {
 public:
  explicit Finder(std::function<void(const Slice&)> visit) : visit_(std::move(visit)) {}
  void slice(const Slice& slice) override { visit_(slice); }
  void counter(Text /*name*/, Text /*unit*/, int64_t /*time_ns*/, Cell /*value*/) override {}
  void flow_start(uint32_t /*track*/, int64_t /*time_ns*/, uint64_t /*id*/) override {}

 private:
  std::function<void(const Slice&)> visit_;
};

}  // namespace

TimelineIndex index_layers(std::span<const Layer> layers, int64_t host_ahead_ns) {
  const Interval plausible = plausible_times(layers);
  std::vector<Gatherer> gatherers(layers.size());
  tbb::parallel_for(size_t{0}, layers.size(),
                    [&](size_t at) { gatherers[at].read(layers[at], plausible, host_ahead_ns); });

  TimelineIndex index;
  for (Gatherer& gatherer : gatherers) {
    for (Pile& pile : gatherer.piles) {
      index.too_deep += pile.slices.too_deep();
      if (pile.track.lanes.empty() && pile.track.series.leaves().empty()) continue;
      pile.track.group = static_cast<uint32_t>(index.groups.size());
      index.tracks.push_back(std::move(pile.track));
    }
    index.groups.push_back(std::move(gatherer.group));
    index.events += gatherer.events;
    index.strays += gatherer.strays;
  }
  if (index.tracks.empty()) return index;
  index.span = hull_within(index.tracks, plausible, true);
  // Counters often run long before and after the work.
  const Interval bounds = bounds_of_focus(sample_times(index), index.span);
  index.focus = hull_within(index.tracks, bounds, false);
  if (is_empty(index.focus)) index.focus = hull_within(index.tracks, bounds, true);
  if (is_empty(index.focus)) index.focus = index.span;
  return index;
}

void empty_plain_layers(TimelineIndex& index, std::span<Layer> layers) {
  for (size_t at = 0; at < layers.size(); ++at) {
    if (index.groups[at].has_details) continue;
    for (SliceName& name : index.groups[at].names) {
      name.text = index.kept_names[index.kept_names.intern(name.text.view())];
    }
    layers[at].sources.clear();
  }
}

void revisit(const TimelineIndex& index, SliceAddress at,
             const std::function<void(const Slice&)>& visit) {
  const IndexedSlice wanted = index.slice_at(at);
  const int64_t start_ns = wanted.start_ns + index.group_of(at.track).ahead_ns;
  bool is_found = false;
  Finder finder([&](const Slice& slice) {
    if (is_found || slice.track != index.tracks[at.track].id || slice.start_ns != start_ns ||
        slice.name.view() != index.name_at(at).view()) {
      return;
    }
    is_found = true;
    visit(slice);
  });
  size_t item = wanted.item;
  for (const EventSource& source : index.group_of(at.track).layer->sources) {
    if (item < source.items) return source.emit(item, item + 1, finder);
    item -= source.items;
  }
}

}  // namespace npuprof::inline app::server
