#include <fmt/core.h>

#include <array>
#include <memory>
#include <set>

#include "export/timeline/layers.h"
#include "layout/host_records.h"
#include "model/flows.h"

namespace npuprof::inline exporting {
namespace {

constexpr uint32_t kApiSortIndex = 7;

std::string_view level_prefix(uint16_t level) {
  switch (level) {
    case kAclLevel:
      return "AscendCL";
    case kModelLevel:
      return "Model";
    case kNodeLevel:
      return "Node";
    case kCommunicationLevel:
      return "Communication";
    case kRuntimeLevel:
      return "Runtime";
    default:
      return "Api";
  }
}

class CallEvents {
 public:
  CallEvents(const Profile& profile, const TimelineDialect& dialect)
      : profile_(profile),
        rules_(profile, dialect),
        outgoing_(profile, rules_, dialect.flows),
        shift_ns_(shift_ns(dialect, profile.session)) {
    for (const CallKind& kind : profile.calls.kinds) {
      label_of_kind_.push_back(labels_[labels_.intern(
          fmt::format("{}@{}", level_prefix(kind.level), profile.strings.view(kind.name)))]);
    }
  }

  const CallSelection& calls() const { return rules_.shown_calls(); }

  std::vector<Track> tracks() const {
    std::vector<uint8_t> is_used(profile_.calls.kinds.size());
    for (size_t index = 0; index < calls().size(); ++index) {
      is_used[profile_.calls.kind[calls()[index]]] = 1;
    }
    std::set<uint32_t> threads;
    for (size_t kind = 0; kind < is_used.size(); ++kind) {
      if (is_used[kind] != 0) threads.insert(profile_.calls.kinds[kind].thread);
    }
    std::vector<Track> tracks;
    tracks.reserve(threads.size());
    for (const uint32_t thread : threads)
      tracks.push_back({thread, fmt::format("Thread {}", thread)});
    return tracks;
  }

  void emit_calls(size_t begin, size_t end, EventSink& sink) const {
    const Calls& all = profile_.calls;
    const StringPool& text = profile_.strings;
    std::array<Argument, 6> arguments = {
        {{"Thread Id"}, {"Mode"}, {"level"}, {"id"}, {"item_id"}, {"connection_id"}}};
    for (size_t index = begin; index < end; ++index) {
      const Row row = calls()[index];
      const CallKind& kind = all.kind_of(row);
      arguments[0].value = kind.thread;
      arguments[1].value = text[kind.mode];
      arguments[2].value = text[kind.level_name];
      arguments[3].value = text[kind.api_id];
      arguments[4].value = text[kind.item];
      arguments[5].value = connection_id(row);
      uint64_t flow = 0;
      sink.alike_slice({kind.thread, label_of_kind_[all.kind[row]], all.start_ns[row] + shift_ns_,
                        all.end_ns[row] - all.start_ns[row], arguments,
                        Flows{.outgoing = outgoing_.of(row, flow)}},
                       {{all.kind[row], 0}, 5});
    }
  }

  void emit_launches(size_t begin, size_t end, EventSink& sink) const {
    for (auto task = static_cast<Row>(begin); task < end; ++task) {
      if (const auto start = rules_.start_of(task)) {
        sink.flow_start(start->thread, start->time_ns + shift_ns_, rules_.incoming(task));
      }
    }
  }

 private:
  const Profile& profile_;
  FlowRules rules_;
  OutgoingFlows outgoing_;
  int64_t shift_ns_;
  StringPool labels_;
  std::vector<Text> label_of_kind_;
};

}  // namespace

Layers api_layers(const Profile& profile, const TimelineDialect& dialect) {
  const auto events = std::make_shared<CallEvents>(profile, dialect);
  if (events->calls().size() == 0) return {};
  Layer layer = make_layer(profile, nullptr, "CANN", kApiSortIndex);
  layer.tracks = events->tracks();
  layer.sources.push_back(
      {events->calls().size(), std::bind_front(&CallEvents::emit_calls, events)});
  if (dialect.flows == FlowStyle::kFromLaunch) {
    layer.sources.push_back(
        {profile.tasks.size(), std::bind_front(&CallEvents::emit_launches, events)});
  }
  return {std::move(layer)};
}

}  // namespace npuprof::inline exporting
