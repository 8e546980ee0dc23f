#include "app/server/window.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "write/buffer.h"
#include "write/json_text.h"

namespace npuprof::inline app::server {
namespace {

constexpr size_t kMaxReplyBytes = 1'000'000;
constexpr size_t kMaxNameBytes = 160;
constexpr int kCoarsestGrainBits = 55;

// A power of two keeps runs the same while the view pans. It is one to two pixels wide.
int grain_bits_of(Frame frame) {
  const int64_t pixel_ns = (frame.window.end_ns - frame.window.start_ns) / frame.pixels;
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(pixel_ns)));
}

std::string_view shortened(std::string_view name) {
  if (name.size() <= kMaxNameBytes) return name;
  size_t size = kMaxNameBytes;
  while (size > 0 && (static_cast<unsigned char>(name[size]) & 0xC0) == 0x80) --size;
  return name.substr(0, size);
}

// A number that is not negative and seldom above 999, and a comma.
char* print_small_item(char* out, int64_t value) {
  if (value > 999) return print(print_integer(out, value), ",");
  const int zeros = 1 + int{value < 100} + int{value < 10};
  const uint64_t text = (digits::kGroups[value] | uint64_t{','} << 32) >> 8 * zeros;
  std::memcpy(out, &text, sizeof text);
  return out + 5 - zeros;
}

// Nested lists of numbers.
class Lists {
 public:
  // Room for most replies, which spares copies as it grows.
  Lists() { out_.make_room(kMaxReplyBytes / 2); }

  void open() { put('['); }
  void close() {
    if (out_.view().back() == ',') out_.advance_to(out_.data() + out_.size() - 1);
    put(']');
    put(',');
  }
  void add(int64_t value) { end_item(print_integer(out_.make_room(kRoomForNumber), value)); }
  void add_run(int64_t step_ns, int64_t name, const SliceRun& run) {
    const int64_t length_ns = run.end_ns - run.start_ns;
    char* out = out_.make_room(5 * kRoomForNumber);
    out = print(print_integer(out, step_ns), ",");
    out = print(print_integer(out, length_ns), ",");
    out = print_small_item(print_small_item(out, name), run.count);
    out_.advance_to(print_small_item(out, length_ns == 0 ? 100 : run.busy_ns * 100 / length_ns));
  }
  void add_real(double value) {
    end_item(fmt::format_to(out_.make_room(kRoomForNumber), "{:.7g}", value));
  }
  size_t size() const { return out_.size(); }
  std::string_view text() const { return out_.view().substr(0, out_.size() - 1); }

 private:
  void put(char letter) {
    char* at = out_.make_room(1);
    *at = letter;
    out_.advance_to(at + 1);
  }
  void end_item(char* end) {
    *end = ',';
    out_.advance_to(end + 1);
  }

  Buffer out_;
};

void add_series(const Series& series, Interval window, int grain_bits, int64_t origin_ns,
                Lists& out) {
  const Column<Reading>& all = series.leaves();
  const auto first = std::ranges::lower_bound(all, window.start_ns, {}, &Reading::time_ns);
  const auto end = std::ranges::upper_bound(all, window.end_ns, {}, &Reading::time_ns);
  if (first != all.begin()) window.start_ns = first[-1].time_ns;
  if (end != all.end()) window.end_ns = end->time_ns;
  out.open();
  series.visit(window, grain_bits, [&](const ReadingRun& run) {
    out.add(run.start_ns - std::exchange(origin_ns, run.start_ns));
    for (const double value : {run.least, run.most, run.last}) out.add_real(value);
  });
  out.close();
}

class WindowWriter {
 public:
  WindowWriter(const TimelineIndex& index, Interval window, int grain_bits)
      : index_(index), window_(window), grain_bits_(grain_bits) {}

  // Returns nothing if the reply outgrows the limit; `tracks_done` then tells how far it got.
  std::optional<std::string> write(std::span<const WantedTrack> tracks, size_t most_bytes) {
    out_.open();
    for (const WantedTrack& wanted : tracks) {
      const IndexedTrack& track = index_.tracks[wanted.track];
      if (track.lanes.empty()) {
        add_series(track.series, window_, grain_bits_, index_.origin_ns(), out_);
      } else {
        out_.open();
        const size_t end = std::min<size_t>(wanted.end_lane, track.lanes.size());
        for (size_t lane = wanted.first_lane; lane < end; ++lane) {
          add_lane(track.lanes[lane], index_.groups[track.group]);
        }
        out_.close();
      }
      ++tracks_done;
      if (out_.size() + names_.size() > most_bytes) return std::nullopt;
    }
    out_.close();
    std::string json = R"({"names":[)" + names_ + R"(],"tracks":)";
    json.reserve(json.size() + out_.size());
    json.append(out_.text()).push_back('}');
    return json;
  }

  size_t tracks_done = 0;

 private:
  void add_lane(const Lane& lane, const TrackGroup& group) {
    int64_t before_ns = index_.origin_ns();
    out_.open();
    lane.visit(window_, grain_bits_, [&](const SliceRun& run) {
      out_.add_run(run.start_ns - std::exchange(before_ns, run.start_ns),
                   number_of(group.names[run.name]), run);
    });
    out_.close();
  }

  // A group's names lie in a row, so few of them share a place among the recent ones.
  int64_t number_of(const SliceName& name) {
    auto& recent = recent_[reinterpret_cast<uintptr_t>(&name) / sizeof name % recent_.size()];
    if (recent.first != &name) recent = {&name, look_up(name)};
    return recent.second;
  }

  int64_t look_up(const SliceName& name) {
    const auto [entry, is_new] = numbers_.try_emplace(&name, numbers_.size());
    if (is_new)
      names_.append(names_.empty() ? "" : ",") += json_string(shortened(name.text.view()));
    return entry->second;
  }

  const TimelineIndex& index_;
  Interval window_;
  int grain_bits_;
  Lists out_;
  std::string names_;
  absl::flat_hash_map<const SliceName*, int64_t> numbers_;
  std::array<std::pair<const SliceName*, int64_t>, 256> recent_{};
};

// For each of some equal parts of the span, the percentage of it that the work took.
template <class Item>
std::string busy_json(std::span<const Trace> traces, Column<Item> Trace::*work, Interval span) {
  constexpr int64_t kParts = 800;
  const int64_t part_ns = (span.end_ns - span.start_ns) / kParts + 1;
  std::vector<int64_t> busy_ns(kParts);
  for (const Trace& trace : traces) {
    int64_t at_ns = span.start_ns;
    for (const Item& each : trace.*work) {
      at_ns = std::max(at_ns, each.start_ns);
      for (const int64_t end_ns = std::min(each.end_ns, span.end_ns); at_ns < end_ns;) {
        const int64_t part = (at_ns - span.start_ns) / part_ns;
        const int64_t until_ns = std::min(end_ns, span.start_ns + (part + 1) * part_ns);
        busy_ns[part] += until_ns - std::exchange(at_ns, until_ns);
      }
    }
  }
  const int64_t whole_ns = part_ns * std::max<int64_t>(std::ssize(traces), 1);
  return json_list(busy_ns, [&](int64_t ns) { return std::to_string(ns * 100 / whole_ns); });
}

std::string steps_json(std::span<const Trace> traces, int64_t origin_ns) {
  constexpr size_t kMaxSteps = 2000;
  std::vector<std::string> items;
  if (!traces.empty() && traces.front().step_origin != StepOrigin::kNone) {
    const std::vector<TraceStep>& steps = traces.front().steps;
    for (size_t row = 0; row < steps.size(); row += steps.size() / kMaxSteps + 1) {
      items.push_back(json_object({{"id", json_string(steps[row].id)},
                                   {"start", std::to_string(steps[row].span.start_ns - origin_ns)},
                                   {"end", std::to_string(steps[row].span.end_ns - origin_ns)}}));
    }
  }
  return json_list(items);
}

std::string track_json(const IndexedTrack& track) {
  const ReadingRun whole = track.lanes.empty() ? track.series.whole() : ReadingRun{};
  return json_object({{"group", std::to_string(track.group)},
                      {"name", json_string(track.name)},
                      {"lanes", std::to_string(track.lanes.size())},
                      {"unit", json_string(track.unit)},
                      {"least", fmt::to_string(whole.least)},
                      {"most", fmt::to_string(whole.most)}});
}

}  // namespace

std::string window_json(const TimelineIndex& index, Frame frame,
                        std::span<const WantedTrack> tracks) {
  for (int bits = grain_bits_of(frame);;) {
    const size_t most_bytes = bits < kCoarsestGrainBits ? kMaxReplyBytes : SIZE_MAX;
    WindowWriter writer(index, frame.window, bits);
    if (auto json = writer.write(tracks, most_bytes)) return std::move(*json);
    const auto more = static_cast<int>(std::bit_width(tracks.size() / writer.tracks_done));
    bits = std::min(bits + more, kCoarsestGrainBits);
  }
}

std::string series_json(const Series& series, Frame frame, int64_t origin_ns) {
  Lists out;
  add_series(series, frame.window, grain_bits_of(frame), origin_ns, out);
  return std::string(out.text());
}

std::string outline_json(const TimelineIndex& index, std::span<const Trace> traces,
                         std::string damage_json) {
  const int64_t origin_ns = index.origin_ns();
  const auto interval_json = [&](Interval span) {
    return fmt::format("[{}, {}]", span.start_ns - origin_ns, span.end_ns - origin_ns);
  };
  const auto group_json = [](const TrackGroup& group) {
    return json_object(
        {{"name", json_string(group.layer->name)}, {"label", json_string(group.layer->label)}});
  };
  return json_object(
      {{"origin", json_string(std::to_string(origin_ns))},
       {"damage", std::move(damage_json)},
       {"hostAhead", std::to_string(traces.empty() ? 0 : traces.front().host_ahead_ns)},
       {"span", interval_json(index.span)},
       {"focus", interval_json(index.focus)},
       {"events", std::to_string(index.events)},
       {"groups", json_list(index.groups, group_json)},
       {"tracks", json_list(index.tracks, track_json)},
       {"steps", steps_json(traces, origin_ns)},
       {"computing", busy_json(traces, &Trace::kernels, index.focus)},
       {"communication", busy_json(traces, &Trace::collectives, index.focus)}});
}

}  // namespace npuprof::inline app::server
