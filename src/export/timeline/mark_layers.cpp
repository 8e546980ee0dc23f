#include "export/timeline/mark_layers.h"

#include <fmt/core.h>

#include <array>
#include <set>

#include "model/series.h"

namespace npuprof::inline exporting {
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

// A captured graph runs a mark again with each replay. The vendor's arrows then share one id, which
// viewers can follow only once. With FlowStyle::kPerTask, each run has an id of its own.
uint64_t flow_to(const DeviceMark& mark, size_t run, FlowStyle style) {
  return mark_connection_id(style == FlowStyle::kPerTask ? run : mark.id);
}

class HostMarkEvents {
 public:
  HostMarkEvents(const Profile& profile, const TimelineDialect& dialect,
                 std::span<const HostMark> marks)
      : text_(profile.strings),
        marks_(marks),
        shift_ns_(shift_ns(dialect, profile.session)),
        binds_starts_(dialect.binds_starts_of_mark_flows),
        style_(dialect.flows) {
    size_t run = 0;
    for (const Device& device : profile.devices) {
      if (style_ != FlowStyle::kPerTask) break;
      for (const DeviceMark& mark : shown_marks(device)) {
        flows_of_mark_[mark.id].push_back(flow_to(mark, run++, style_));
      }
    }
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
        uint64_t flow = 0;
        add(std::to_array<Argument>(
                {{"event_type", name_of(mark.kind)}, {"domain", text_[mark.domain]}}),
            {.outgoing = flows_from(mark, flow), .is_of_mark = true, .binds_start = binds_starts_});
      }
    }
  }

 private:
  // The result may refer to `scratch`.
  std::span<const uint64_t> flows_from(const HostMark& mark, uint64_t& scratch) const {
    if (style_ != FlowStyle::kPerTask) return {&(scratch = mark_connection_id(mark.id)), 1};
    const auto found = flows_of_mark_.find(mark.id);
    return found == flows_of_mark_.end() ? std::span<const uint64_t>() : found->second;
  }

  const StringPool& text_;
  std::span<const HostMark> marks_;
  int64_t shift_ns_;
  bool binds_starts_;
  FlowStyle style_;
  absl::flat_hash_map<uint64_t, std::vector<uint64_t>> flows_of_mark_;  // For kPerTask.
  // Readers expect a category as text.
  StringPool numbers_;
  absl::flat_hash_map<uint32_t, Text> categories_;
};

// `first_run` counts the marks of the devices before this one.
EventSource device_events(const StringPool& text, std::span<const DeviceMark> marks, int64_t shift,
                          size_t first_run, FlowStyle style) {
  return source_of(marks.size(), [=, &text](Row row, EventSink& sink) {
    const DeviceMark& mark = marks[row];
    const std::array<Argument, 2> arguments = {
        {{"Physic Stream Id", mark.stream}, {"Task Id", mark.task}}};
    sink.slice({mark.stream, text[mark.message], mark.time_ns + shift, mark.end_ns - mark.time_ns,
                arguments,
                Flows{.incoming = flow_to(mark, first_run + row, style), .is_of_mark = true}});
  });
}

}  // namespace

std::span<const DeviceMark> shown_marks(const Device& device) {
  return since(device.marks, device.session.start_ns);
}

Layer make_host_mark_layer(const Profile& profile) {
  return make_layer(profile, nullptr, profile.process_name, kHostSortIndex);
}

Layers mark_layers(const Profile& profile, const TimelineDialect& dialect) {
  Layers layers;
  if (const auto marks = since(profile.marks, profile.session.start_ns); !marks.empty()) {
    Layer layer = make_host_mark_layer(profile);
    layer.tracks = tracks_of(marks, &HostMark::thread, "Thread");
    layer.sources.push_back(
        {marks.size(), std::bind_front(&HostMarkEvents::emit,
                                       std::make_shared<HostMarkEvents>(profile, dialect, marks))});
    layers.push_back(std::move(layer));
  }
  size_t first_run = 0;
  for (const Device& device : profile.devices) {
    const auto marks = shown_marks(device);
    if (marks.empty()) continue;
    Layer layer = make_layer(profile, &device,
                             dialect.sets_device_marks_apart ? "Device Marks" : "Ascend Hardware",
                             kDeviceSortIndex);
    layer.tracks = tracks_of(marks, &DeviceMark::stream, "Stream");
    layer.sources.push_back(device_events(profile.strings, marks, shift_ns(dialect, device.session),
                                          first_run, dialect.flows));
    first_run += marks.size();
    layers.push_back(std::move(layer));
  }
  return layers;
}

}  // namespace npuprof::inline exporting
