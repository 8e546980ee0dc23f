#include "timeline/mark_layers.h"

#include <fmt/core.h>

#include <array>
#include <set>

#include "model/series.h"

namespace npuprof {
namespace {

constexpr uint32_t kHostSortIndex = 6;
constexpr uint32_t kDeviceSortIndex = 14;  // That of the tasks, whose tracks they share.

template <class Mark, class Field>
std::vector<Track> tracks_of(std::span<const Mark> marks, Field Mark::*field,
                             std::string_view word) {
  std::set<uint32_t> ids;
  for (const Mark& mark : marks) ids.insert(mark.*field);
  std::vector<Track> tracks;
  tracks.reserve(ids.size());
  for (const uint32_t id : ids) tracks.push_back({id, fmt::format("{} {}", word, id)});
  return tracks;
}

class HostMarkEvents {
 public:
  HostMarkEvents(const Profile& profile, const TimelineDialect& dialect,
                 std::span<const HostMark> marks)
      : text_(profile.strings),
        marks_(marks),
        shift_ns_(shift_ns(dialect, profile.session)),
        binds_starts_(dialect.binds_starts_of_mark_flows) {
    for (const HostMark& mark : marks) {
      if (mark.is_stamp && !categories_.contains(mark.category)) {
        categories_[mark.category] = numbers_[numbers_.intern(std::to_string(mark.category))];
      }
    }
  }

  void emit(size_t begin, size_t end, EventSink& sink) const {
    for (const HostMark& mark : marks_.subspan(begin, end - begin)) {
      const auto add = [&](std::span<const Argument> arguments, Flows flows) {
        sink.slice({mark.thread, text_[mark.message], mark.time_ns + shift_ns_,
                    mark.end_ns - mark.time_ns, arguments, flows});
      };
      if (mark.is_stamp) {
        add(std::to_array<Argument>({{"Category", categories_.at(mark.category)},
                                     {"Payload_type", mark.payload_type},
                                     {"Payload_value", mark.payload},
                                     {"Message_type", mark.message_type},
                                     {"event_type", name_of(mark.kind)}}),
            {});
      } else {
        const uint64_t flow = mark_connection_id(mark.id);
        add(std::to_array<Argument>(
                {{"event_type", name_of(mark.kind)}, {"domain", text_[mark.domain]}}),
            {.outgoing = {&flow, 1}, .is_of_mark = true, .binds_start = binds_starts_});
      }
    }
  }

 private:
  const StringPool& text_;
  std::span<const HostMark> marks_;
  int64_t shift_ns_;
  bool binds_starts_;
  // Readers expect a category as text.
  StringPool numbers_;
  absl::flat_hash_map<uint32_t, Text> categories_;
};

EventSource device_events(const StringPool& text, std::span<const DeviceMark> marks,
                          int64_t shift) {
  return {marks.size(), [&text, marks, shift](size_t begin, size_t end, EventSink& sink) {
            for (const DeviceMark& mark : marks.subspan(begin, end - begin)) {
              const std::array<Argument, 2> arguments = {
                  {{"Physic Stream Id", mark.stream}, {"Task Id", mark.task}}};
              sink.slice({mark.stream, text[mark.message], mark.time_ns + shift,
                          mark.end_ns - mark.time_ns, arguments,
                          Flows{.incoming = mark_connection_id(mark.id), .is_of_mark = true}});
            }
          }};
}

}  // namespace

Layers mark_layers(const Profile& profile, const TimelineDialect& dialect) {
  Layers layers;
  if (const auto marks = since(profile.marks, profile.session.start_ns); !marks.empty()) {
    Layer layer = make_layer(profile, nullptr, profile.process_name, kHostSortIndex);
    layer.tracks = tracks_of(marks, &HostMark::thread, "Thread");
    layer.sources.push_back(
        {marks.size(), std::bind_front(&HostMarkEvents::emit,
                                       std::make_shared<HostMarkEvents>(profile, dialect, marks))});
    layers.push_back(std::move(layer));
  }
  for (const Device& device : profile.devices) {
    const auto marks = since(device.marks, device.session.start_ns);
    if (marks.empty()) continue;
    Layer layer = make_layer(profile, &device,
                             dialect.sets_device_marks_apart ? "Device Marks" : "Ascend Hardware",
                             kDeviceSortIndex);
    layer.tracks = tracks_of(marks, &DeviceMark::stream, "Stream");
    layer.sources.push_back(
        device_events(profile.strings, marks, shift_ns(dialect, device.session)));
    layers.push_back(std::move(layer));
  }
  return layers;
}

}  // namespace npuprof
