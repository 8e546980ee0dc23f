// The device records only that a stream passed a mark's id. A range passes its id twice, and a
// captured graph passes all of its ids again with each replay. So a range's passes are paired in
// time order. Before CANN 9.1 the tag does not tell a range from a mark, but the host's record
// does.
#include "read/link/marks.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "base/say.h"
#include "base/sort.h"
#include "base/strings.h"

namespace npuprof::inline read {
namespace {

bool continues(const RawMark& mark, const RawMark& next) {
  return next.segment > mark.segment && !mark.is_stamp && next.id == mark.id &&
         next.start_ticks == mark.start_ticks;
}

bool is_mark(const RawStepMark& step) {
  return step.mark.tag == kMarkTag || step.mark.tag == kRangeTag;
}

// What is known of one id.
struct MarkState {
  const HostMark* host = nullptr;
  Row latest = kNoRow;
  bool is_open = false;
};

}  // namespace

void link_host_marks(const Clock& clock, const HostData& host, Profile& profile) {
  const Column<RawMark>& segments = host.marks.segments;
  const auto name_domain = [&](const RawMark& mark) {
    if (mark.is_stamp) return StringId::kEmpty;
    return profile.strings.intern(host.names.name_or(mark.domain, "invalid"));
  };
  profile.marks.reserve(segments.size());
  std::string message;
  size_t incomplete = 0;
  for (size_t next = 0; next < segments.size();) {
    const RawMark& mark = segments[next];
    // Segments are joined as bytes, since they may part in the middle of a character.
    message.clear();
    size_t count = 0;
    do {
      message += host.marks.text_of(segments[next++]);
      ++count;
    } while (next < segments.size() && continues(segments[next - 1], segments[next]));
    if (count <= segments[next - 1].segment) ++incomplete;
    profile.marks.push_back({.time_ns = clock.to_ns(mark.start_ticks),
                             .end_ns = clock.to_ns(mark.end_ticks),
                             .id = mark.id,
                             .payload = mark.payload,
                             .process = mark.process,
                             .thread = mark.thread,
                             .message = profile.strings.intern(message),
                             .domain = name_domain(mark),
                             .category = mark.category,
                             .payload_type = mark.payload_type,
                             .message_type = mark.message_type,
                             .kind = mark.kind,
                             .is_stamp = mark.is_stamp});
  }
  if (incomplete > 0) {
    profile.health.add_loss(fmt::format("{}/data/*.{}.slice_*", kHostFolder, kMarksStem),
                            say("lacks a part of {}", how_many(incomplete, "{} long messages")),
                            say("those marks are exported with the parts that are there"));
  }
}

void attach_marks(const Capture& capture, size_t device_index, const DeviceRuns& runs,
                  const DeviceData& data, Row& next_global_id, Profile& profile) {
  if (std::none_of(data.step_marks.begin(), data.step_marks.end(), is_mark)) return;
  profile.strings.intern(kMarkTaskType);
  absl::flat_hash_map<uint64_t, MarkState> states;
  states.reserve(profile.marks.size());
  for (const HostMark& mark : profile.marks) {
    if (!mark.is_stamp) states.try_emplace(mark.id, MarkState{.host = &mark});
  }

  const bool tags_ranges = capture.machine.tags_device_ranges;
  Column<DeviceMark>& marks = profile.devices[device_index].marks;
  std::vector<bool> lacks_end;
  for (const RawStepMark& step : data.step_marks) {
    if (!is_mark(step)) continue;
    const int64_t time_ns = runs.clock.to_ns(step.ticks);
    MarkState& state = states[step.mark.index];
    const bool may_be_range =
        step.mark.tag == kRangeTag ||
        (!tags_ranges && (state.host == nullptr || state.host->kind == MarkKind::kRange));
    if (may_be_range && state.is_open) {
      marks[state.latest].end_ns = time_ns;
      lacks_end[state.latest] = state.is_open = false;
      continue;
    }
    const bool is_replay = state.latest != kNoRow && marks[state.latest].task == step.mark.task;
    const Row global_id = is_replay ? marks[state.latest].global_id : next_global_id++;
    state.latest = static_cast<Row>(marks.size());
    state.is_open = may_be_range;
    lacks_end.push_back(step.mark.tag == kRangeTag);
    marks.push_back(
        {.time_ns = time_ns,
         .end_ns = time_ns,
         .id = step.mark.index,
         .message = state.host == nullptr ? StringId::kNotAvailable : state.host->message,
         .model = static_cast<uint32_t>(step.mark.model),
         .global_id = global_id,
         .stream = runs.stream_of(step.mark.stream),
         .task = step.mark.task});
  }

  const size_t unfinished = std::erase_if(marks, [&](const DeviceMark& mark) -> bool {
    return lacks_end[static_cast<size_t>(&mark - marks.data())];
  });
  if (unfinished > 0) {
    const DeviceFolder& folder = capture.devices[device_index];
    profile.health.add_note(fmt::format("{}/data/ts_track.data.{}.slice_*", folder.name, folder.id),
                            say("has only one end of {}", how_many(unfinished, "{} ranges")),
                            say("recording began or ended inside them, so they are left out"));
  }
  sort_nearly_sorted(marks, [](const DeviceMark& a, const DeviceMark& b) {
    return std::tie(a.time_ns, b.end_ns) < std::tie(b.time_ns, a.end_ns);
  });
}

}  // namespace npuprof::inline read
