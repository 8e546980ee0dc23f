// Each layer becomes a process, and each of its tracks a thread.
//
// Perfetto reads events in time order, and drops the end of a flow that has not begun yet. A
// device's clock may be tens of microseconds behind the host's, so that a task seems to start
// before its launch. Both ends of an arrow therefore carry the same plain flow id, and Perfetto
// joins them in whichever order it meets them. Such a flow is never closed, so no id may serve two
// arrows.
#include "write/perfetto.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <protozero/pbf_writer.hpp>
#include <string>

namespace npuprof::inline write {
namespace {

using protozero::pbf_writer;

// Field numbers and values from Perfetto's protos/perfetto/trace/perfetto_trace.proto.
constexpr uint32_t kTracePacket = 1;
namespace packet {
constexpr uint32_t kTimestamp = 8, kSequenceId = 10, kTrackEvent = 11, kInternedData = 12;
constexpr uint32_t kSequenceFlags = 13, kTrackDescriptor = 60;
constexpr uint32_t kStateCleared = 1, kNeedsState = 2;
}  // namespace packet
namespace descriptor {
constexpr uint32_t kUuid = 1, kName = 2, kProcess = 3, kThread = 4, kParentUuid = 5, kCounter = 8;
constexpr uint32_t kChildOrdering = 11, kSiblingRank = 12;
constexpr int32_t kExplicitOrder = 3;
// Inside kProcess, kThread and kCounter.
constexpr uint32_t kPid = 1, kProcessName = 6, kTid = 2, kThreadName = 5, kCounterUnitName = 6;
}  // namespace descriptor
namespace event {
constexpr uint32_t kAnnotations = 4, kType = 9, kNameId = 10, kTrackUuid = 11, kCounterValue = 30;
constexpr uint32_t kRealCounterValue = 44, kFlowIds = 47;
constexpr int32_t kSliceBegin = 1, kSliceEnd = 2, kInstant = 3, kCounter = 4;
}  // namespace event
namespace annotation {
constexpr uint32_t kNameId = 1, kInteger = 4, kReal = 5, kStringId = 17;
}  // namespace annotation
namespace interned {
constexpr uint32_t kEventNames = 2, kAnnotationNames = 3, kAnnotationStrings = 29;
constexpr uint32_t kId = 1, kText = 2;
}  // namespace interned

constexpr size_t kItemsPerSequence = 4096;
// Past this many, slices share the last lane; it bounds the work per slice.
constexpr size_t kMaxLanes = 256;
// Processes are numbered anew, because layers' own pids repeat between ranks in containers.
constexpr uint32_t kPidsPerPart = 1000;

class PerfettoSink final : public EventSink {
 public:
  explicit PerfettoSink(PerfettoPart part)
      : part_(part), last_uuid_(uint64_t{part.number} << 32), pid_(part.number * kPidsPerPart) {
    pbf_writer packet(trace_, kTracePacket);
    packet.add_uint32(packet::kSequenceId, part_.number + 1);
    packet.add_uint32(packet::kSequenceFlags, packet::kStateCleared);
  }

  void begin_layer(const Layer& layer) {
    tracks_.clear();
    counters_.clear();
    const std::string name =
        layer.label.empty() ? layer.name : fmt::format("{} ({})", layer.name, layer.label);
    layer_uuid_ = add_process(name, part_.number << 8 | layer.sort_index);
    for (const Track& track : layer.tracks) tracks_[track.id].name = track.name;
  }

  void slice(const Slice& slice) override {
    const int64_t end_ns = slice.start_ns + slice.duration_ns;
    const uint64_t uuid = find_lane(slice.track, slice.start_ns, end_ns);
    add_event(uuid, slice.start_ns, event::kSliceBegin, [&](pbf_writer& event) {
      event.add_uint64(event::kNameId, intern(interned::kEventNames, slice.name));
      for (const Argument& argument : slice.arguments) annotate(event, argument);
      for (const uint64_t id : slice.flows.outgoing) event.add_fixed64(event::kFlowIds, own(id));
      if (slice.flows.incoming != 0) event.add_fixed64(event::kFlowIds, own(slice.flows.incoming));
    });
    add_event(uuid, end_ns, event::kSliceEnd, [](pbf_writer& /*event*/) {});
  }

  void counter(Text name, Text unit, int64_t time_ns, Cell value) override {
    uint64_t& uuid = counters_[{name.view(), {}}];
    if (uuid == 0) uuid = add_counter_track(name.view(), unit.view());
    add_value(uuid, time_ns, value);
  }

  void counters(uint32_t /*track*/, Text name, int64_t time_ns,
                std::span<const Argument> values) override {
    for (const Argument& each : values) {
      uint64_t& uuid = counters_[{name.view(), each.name.view()}];
      if (uuid == 0) {
        uuid = add_counter_track(fmt::format("{}: {}", name.view(), each.name.view()), "");
      }
      add_value(uuid, time_ns, each.value);
    }
  }

  void flow_start(uint32_t track, int64_t time_ns, uint64_t id) override {
    add_event(find_lane(track, time_ns, time_ns), time_ns, event::kInstant,
              [&](pbf_writer& event) { event.add_fixed64(event::kFlowIds, own(id)); });
  }

  void arrow_end(const ArrowEnd& end) override {
    // Each category numbers its own arrows.
    const uint64_t id = std::hash<std::string_view>()(end.category.view()) ^ end.id;
    // Frameworks repeat ids, as for two kernels that start together. The nth start of an id then
    // belongs to its nth end.
    const uint64_t use = arrow_ends_seen_[id][end.is_start ? 0 : 1]++;
    const uint64_t uuid = find_lane(end.track, end.time_ns, end.time_ns);
    add_event(uuid, end.time_ns, event::kInstant, [&](pbf_writer& event) {
      event.add_uint64(event::kNameId, intern(interned::kEventNames, end.name));
      event.add_fixed64(event::kFlowIds, own(id + (use << 40)));
    });
  }

  void flush(OutputFile& file) {
    file.append(bytes_);
    bytes_.clear();
  }

 private:
  struct Lane {
    uint64_t uuid;
    std::vector<int64_t> open_ends;
  };
  struct Lanes {
    std::string name;
    std::vector<Lane> lanes;
  };

  uint64_t own(uint64_t arrow) const { return arrow + part_.number * 0x9E3779B97F4A7C15U; }

  void add_value(uint64_t uuid, int64_t time_ns, Cell value) {
    add_event(uuid, time_ns, event::kCounter, [&](pbf_writer& event) {
      if (value.kind() == Cell::Kind::kReal) {
        event.add_double(event::kRealCounterValue, value.real().value);
      } else {
        event.add_int64(event::kCounterValue, value.integer());
      }
    });
  }

  template <class AddFields>
  uint64_t add_track(std::string_view name, size_t rank, AddFields add_fields) {
    pbf_writer packet(trace_, kTracePacket);
    packet.add_uint32(packet::kSequenceId, part_.number + 1);
    pbf_writer track(packet, packet::kTrackDescriptor);
    track.add_uint64(descriptor::kUuid, ++last_uuid_);
    track.add_string(descriptor::kName, name.data(), name.size());
    track.add_int32(descriptor::kSiblingRank, static_cast<int32_t>(rank));
    add_fields(track);
    return last_uuid_;
  }

  uint64_t add_process(const std::string& name, uint32_t rank) {
    return add_track(name, rank, [&](pbf_writer& track) {
      track.add_enum(descriptor::kChildOrdering, descriptor::kExplicitOrder);
      pbf_writer process(track, descriptor::kProcess);
      process.add_uint32(descriptor::kPid, ++pid_);
      process.add_string(descriptor::kProcessName, name);
    });
  }

  uint64_t add_thread(const std::string& name, uint32_t tid) {
    return add_track(name, tid, [&](pbf_writer& track) {
      track.add_uint64(descriptor::kParentUuid, layer_uuid_);
      pbf_writer thread(track, descriptor::kThread);
      thread.add_uint32(descriptor::kPid, pid_);
      thread.add_int32(descriptor::kTid, static_cast<int32_t>(tid));
      thread.add_string(descriptor::kThreadName, name);
    });
  }

  // A second descriptor of the same thread would tell Perfetto that its id was reused.
  uint64_t add_lane(const std::string& name, uint64_t thread_uuid) {
    return add_track(name, 0, [&](pbf_writer& track) {
      track.add_uint64(descriptor::kParentUuid, thread_uuid);
    });
  }

  uint64_t add_counter_track(std::string_view name, std::string_view unit) {
    return add_track(name, counters_.size(), [&](pbf_writer& track) {
      track.add_uint64(descriptor::kParentUuid, layer_uuid_);
      pbf_writer counter(track, descriptor::kCounter);
      counter.add_string(descriptor::kCounterUnitName, std::string(unit));
    });
  }

  // Slices on a Perfetto track have to nest, so one that only partly overlaps another goes to a
  // further track of the same name.
  uint64_t find_lane(uint32_t track, int64_t start_ns, int64_t end_ns) {
    auto& [name, lanes] = tracks_[track];
    for (Lane& lane : lanes) {
      std::vector<int64_t>& ends = lane.open_ends;
      while (!ends.empty() && ends.back() <= start_ns) ends.pop_back();
      if (ends.empty() || end_ns <= ends.back()) {
        ends.push_back(end_ns);
        return lane.uuid;
      }
    }
    if (lanes.size() < kMaxLanes) {
      const uint64_t uuid = lanes.empty() ? add_thread(name, track) : add_lane(name, lanes[0].uuid);
      lanes.push_back({uuid, {end_ns}});
    }
    return lanes.back().uuid;
  }

  template <class AddFields>
  void add_event(uint64_t uuid, int64_t time_ns, int32_t type, AddFields add_fields) {
    pbf_writer packet(trace_, kTracePacket);
    packet.add_uint64(packet::kTimestamp,
                      static_cast<uint64_t>(std::max<int64_t>(time_ns + part_.shift_ns, 0)));
    packet.add_uint32(packet::kSequenceId, part_.number + 1);
    packet.add_uint32(packet::kSequenceFlags, packet::kNeedsState);
    {
      pbf_writer event(packet, packet::kTrackEvent);
      event.add_enum(event::kType, type);
      event.add_uint64(event::kTrackUuid, uuid);
      add_fields(event);
    }
    if (!new_strings_.empty()) packet.add_message(packet::kInternedData, new_strings_);
    new_strings_.clear();
  }

  void annotate(pbf_writer& event, const Argument& argument) {
    pbf_writer note(event, event::kAnnotations);
    note.add_uint64(annotation::kNameId, intern(interned::kAnnotationNames, argument.name));
    const Cell& value = argument.value;
    if (value.kind() == Cell::Kind::kText) {
      note.add_uint64(annotation::kStringId, intern(interned::kAnnotationStrings, value.text()));
    } else if (value.kind() == Cell::Kind::kReal) {
      note.add_double(annotation::kReal, value.real().value);
    } else if (value.kind() != Cell::Kind::kMissing) {
      note.add_int64(annotation::kInteger, value.integer());
    }
  }

  // Layers keep each text in one place, so its address identifies it without a look at its bytes.
  uint64_t intern(uint32_t table, Text text) {
    const auto [entry, is_new] =
        ids_.try_emplace({text.view().data(), text.view().size() << 8 | table}, ids_.size() + 1);
    if (is_new) {
      pbf_writer data(new_strings_);
      pbf_writer string(data, table);
      string.add_uint64(interned::kId, entry->second);
      string.add_string(interned::kText, text.view().data(), text.view().size());
    }
    return entry->second;
  }

  PerfettoPart part_;
  std::string bytes_, new_strings_;
  pbf_writer trace_{bytes_};
  uint64_t last_uuid_, layer_uuid_ = 0;
  uint32_t pid_;                                                            // Of the current layer.
  absl::flat_hash_map<uint64_t, std::array<uint32_t, 2>> arrow_ends_seen_;  // Starts and ends.
  absl::flat_hash_map<uint32_t, Lanes> tracks_;
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, uint64_t> counters_;
  absl::flat_hash_map<std::pair<const void*, size_t>, uint64_t> ids_;
};

}  // namespace

void write_perfetto(std::span<const Layer> layers, OutputFile& file, Progress& progress) {
  append_perfetto(layers, {}, file, progress);
}

void append_perfetto(std::span<const Layer> layers, PerfettoPart part, OutputFile& file,
                     Progress& progress) {
  PerfettoSink sink(part);
  for (const Layer& layer : layers) {
    sink.begin_layer(layer);
    for (const EventSource& source : layer.sources) {
      for (size_t begin = 0; begin < source.items; begin += kItemsPerSequence) {
        const size_t end = std::min(source.items, begin + kItemsPerSequence);
        source.emit(begin, end, sink);
        sink.flush(file);
        progress.advance(end - begin);
      }
    }
  }
  sink.flush(file);
}

}  // namespace npuprof::inline write
