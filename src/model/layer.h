// What timeline layers hand to writers.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/column.h"
#include "model/table.h"
#include "model/text.h"

namespace npuprof::inline model {

struct Argument {
  Text name;
  Cell value;
};

// Arrows from host to device. Ids are never 0.
struct Flows {
  std::span<const uint64_t> outgoing = {};
  uint64_t incoming = 0;
  bool is_of_mark = false;  // Otherwise of a launch.
  bool binds_start = false;
};

struct Slice {
  uint32_t track;
  Text name;
  int64_t start_ns, duration_ns;
  std::span<const Argument> arguments = {};
  Flows flows = {};
  Text category = "";
};

// Within a source, slices with one key differ only in their times, their flows, and the values of
// the arguments after the first `shared_arguments`.
struct Likeness {
  std::pair<uint64_t, uint64_t> key;
  size_t shared_arguments;
};

// One end of an arrow that a framework draws. Both ends have the same category and id.
struct ArrowEnd {
  Text name, category;
  int64_t id;
  bool is_start;
  uint32_t track;
  int64_t time_ns;
  enum Spelling : uint8_t { kNumber, kQuotedNumber, kQuotedTime } spelling = kNumber;  // Of the id.
};

class EventSink {
 public:
  EventSink() = default;
  EventSink(const EventSink&) = delete;
  EventSink& operator=(const EventSink&) = delete;
  virtual ~EventSink() = default;

  virtual void slice(const Slice& slice) = 0;
  // A writer may spell what such slices share only once.
  virtual void alike_slice(const Slice& one, const Likeness& /*likeness*/) { slice(one); }
  virtual void counter(Text name, Text unit, int64_t time_ns, Cell value) = 0;
  // Several values under one name. Perfetto gives each a track of its own.
  virtual void counters(uint32_t /*track*/, Text name, int64_t time_ns,
                        std::span<const Argument> values) {
    for (const Argument& each : values) counter(name, each.name, time_ns, each.value);
  }
  // An arrow that starts inside a slice instead of at its beginning.
  virtual void flow_start(uint32_t track, int64_t time_ns, uint64_t id) = 0;
  // Only the arrows that start at a slice that is left out. Only the JSON format can show those.
  virtual void bare_arrow_starts(const Slice& /*slice*/) {}
  // An arrow's start ('s') or stop on the way ('t'), with a name and arguments of its own. Only
  // the JSON format has those.
  virtual void arrow_point(const Slice& /*point*/, char /*phase*/, Text /*id*/) {}
  virtual void instant(const Slice& moment) { slice(moment); }
  virtual void arrow_end(const ArrowEnd& /*end*/) {}
};

// Each item gives any number of events; on one track, slices come in order of start. `emit` is
// called from many threads, for any ranges.
struct EventSource {
  size_t items;
  std::function<void(size_t begin, size_t end, EventSink& sink)> emit;
};

// Calls `emit(row, sink)` for each row.
template <class Emit>
EventSource source_of(size_t rows, Emit emit) {
  return {rows, [emit = std::move(emit)](size_t begin, size_t end, EventSink& sink) {
            for (size_t row = begin; row < end; ++row) emit(static_cast<Row>(row), sink);
          }};
}

// Calls `emit(item, sink)` for each item. It must not outlive the items.
template <class Item, class Emit>
EventSource source_of(const Column<Item>& items, Emit emit) {
  return source_of(items.size(),
                   [&items, emit](Row row, EventSink& sink) { emit(items[row], sink); });
}

struct Track {
  uint32_t id;
  std::string name;
  std::optional<int64_t> order = {};  // Otherwise its id.
};

// One group of tracks; a "process" to trace viewers.
struct Layer {
  std::string name;
  std::string label;  // Without one, the layer has no place in the order either.
  int64_t pid = 0;
  uint32_t sort_index = 0;
  std::vector<Track> tracks;
  bool tracks_have_order = true;
  std::vector<EventSource> sources;
  bool shows_name = true;  // In JSON.
  // MindSpore's slices have durations as strings, and a category even where it is empty.
  bool quotes_durations = false;
  // The vendor's script has a layer with track ids as strings, and one with times as numbers.
  bool quotes_tracks = false;
  bool quotes_times = true;
};

}  // namespace npuprof::inline model
