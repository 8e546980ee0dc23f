#include "export/timeline/event_table.h"

#include <absl/container/flat_hash_map.h>

#include <memory>

namespace npuprof::inline exporting {
namespace {

class EventRows final : public EventSink {
 public:
  void add(const Layer& layer) {
    layer_ = texts_.intern(layer.name);
    label_ = texts_.intern(layer.label);
    tracks_.clear();
    for (const Track& track : layer.tracks) tracks_[track.id] = texts_.intern(track.name);
    for (const EventSource& source : layer.sources) source.emit(0, source.items, *this);
  }

  void slice(const Slice& slice) override {
    const auto track = tracks_.find(slice.track);
    rows_.push_back({slice.start_ns, Duration{slice.duration_ns}, layer_, label_,
                     track == tracks_.end() ? StringId::kEmpty : track->second,
                     texts_.intern(slice.name.view())});
  }
  void counter(Text name, Text unit, int64_t time_ns, Cell value) override {
    const bool is_real = value.kind() == Cell::Kind::kReal;
    rows_.push_back({time_ns, is_real ? value : Real{static_cast<double>(value.integer())}, layer_,
                     label_, texts_.intern(name.view()), texts_.intern(unit.view())});
  }
  void flow_start(uint32_t /*track*/, int64_t /*time_ns*/, uint64_t /*id*/) override {}

  size_t size() const { return rows_.size(); }
  void fill(size_t row, RowBuilder out) const {
    const Event& event = rows_[row];
    const bool is_slice = event.amount.kind() == Cell::Kind::kDuration;
    out.add(texts_[event.layer], texts_[event.label], texts_[event.track], texts_[event.name],
            Instant{event.time_ns}, is_slice ? event.amount : Cell(),
            is_slice ? Cell() : event.amount);
  }

 private:
  struct Event {
    int64_t time_ns;
    Cell amount;  // A slice's duration, or a counter's value.
    StringId layer, label, track, name;
  };

  StringPool texts_;
  Column<Event> rows_;
  StringId layer_{}, label_{};
  absl::flat_hash_map<uint32_t, StringId> tracks_;
};

}  // namespace

Table event_table(std::string name, const Layers& layers) {
  const auto rows = std::make_shared<EventRows>();
  for (const Layer& layer : layers) rows->add(layer);
  return {std::move(name),
          {{"Layer"}, {"Device"}, {"Track"}, {"Name"}, {"Time(us)"}, {"Duration(us)"}, {"Value"}},
          rows->size(),
          [rows](size_t row, RowBuilder out) { rows->fill(row, out); }};
}

}  // namespace npuprof::inline exporting
