#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>
#include <set>
#include <unordered_map>

#include "export/timeline/layers.h"
#include "layout/names.h"
#include "model/flows.h"

namespace npuprof::inline exporting {
namespace {

constexpr uint32_t kCommunicationSortIndex = 16;
constexpr uint32_t kScriptSortIndex = 17;

template <class T, class DeviceOf>
std::span<const T> of_device(const Column<T>& all, uint16_t device, DeviceOf device_of) {
  const auto boundary = [&](unsigned limit) {
    return std::partition_point(all.begin(), all.end(),
                                [&](const T& each) { return device_of(each) < limit; });
  };
  return {boundary(device), boundary(device + 1U)};
}

class CommunicationEvents {
 public:
  CommunicationEvents(const Profile& profile, const TimelineDialect& dialect, uint16_t device)
      : profile_(profile),
        all_(profile.communication),
        has_call_arrows_(dialect.flows != FlowStyle::kPerTask),
        follows_script_(dialect.uses_script_collectives),
        shift_ns_(shift_ns(dialect, profile.devices[device].session)),
        transfers_(
            of_device(all_.transfers, device,
                      [&](const Transfer& each) { return profile.tasks.device[each.task]; })),
        collectives_(of_device(all_.collectives, device,
                               [](const Collective& each) { return each.device; })) {
    for (const TransferKind& kind : all_.kinds) {
      words_.push_back({Text(transport_names().find(kind.transport)),
                        Text(collective_data_type_names().find(kind.data_type)),
                        Text(link_names().find(kind.link))});
    }
  }

  size_t transfers() const { return transfers_.size(); }
  size_t collectives() const { return collectives_.size(); }
  const absl::flat_hash_map<StringId, uint32_t>& first_tracks() const { return first_tracks_; }

  // Each group has a track for its collectives, and one after it for each plane.
  std::vector<Track> lay_out_tracks() {
    absl::flat_hash_map<StringId, std::set<int32_t>> planes;
    std::vector<const Collective*> first_of_groups;
    for (const Transfer& transfer : transfers_) {
      const Collective& collective = all_.collectives[transfer.collective];
      const auto [entry, is_new] = planes.try_emplace(collective.group);
      if (is_new) first_of_groups.push_back(&collective);
      entry->second.insert(std::max(all_.kinds[transfer.kind].plane, 0));
    }
    std::vector<Track> tracks;
    for (const StringId group : order_groups(first_of_groups)) {
      const std::string_view name = profile_.strings.view(group);
      const uint32_t first = first_tracks_[group] = tracks.empty() ? 0 : tracks.back().id + 1;
      tracks.push_back({first, group == StringId::kNotAvailable
                                   ? "Communication"
                                   : fmt::format("Group {} Communication", name)});
      for (const int32_t plane : planes[group]) {
        tracks.push_back(
            {first + 1 + static_cast<uint32_t>(plane), fmt::format("Plane {}", plane)});
      }
    }
    return tracks;
  }

  void emit_transfers(size_t begin, size_t end, EventSink& sink) const {
    const Tasks& tasks = profile_.tasks;
    const StringPool& text = profile_.strings;
    for (const Transfer& transfer : transfers_.subspan(begin, end - begin)) {
      const TransferKind& kind = all_.kinds[transfer.kind];
      if (kind.plane == TransferKind::kNoPlane) continue;
      const Collective& collective = all_.collectives[transfer.collective];
      const auto& [transport, data_type, link] = words_[transfer.kind];
      const Row task = transfer.task;
      const std::array<Argument, 14> arguments = {
          {{"notify_id", text[kind.notify_id]},
           {"duration estimated(us)", Real{kind.estimated_us, 6}},
           {"stream id", tasks.stream[task]},
           {"task id", tasks.task[task]},
           {"context id", tasks.context[task]},
           {"task type", text[kind.name]},
           {"src rank", kind.source_rank},
           {"dst rank", kind.destination_rank},
           {"transport type", transport},
           {"size(Byte)", kind.bytes},
           {"data type", data_type},
           {"link type", link},
           {"bandwidth(GB/s)", Real{transfer.gigabytes_per_s, 6}},
           {"model id", all_.launches[collective.launch].model}}};
      sink.slice({first_tracks_.at(collective.group) + 1 + static_cast<uint32_t>(kind.plane),
                  text[kind.name], tasks.start_ns[task] + shift_ns_, tasks.duration_ns(task),
                  arguments});
    }
  }

  void emit_collectives(size_t begin, size_t end, EventSink& sink) const {
    const Cell unreported = follows_script_ ? Cell(-1) : Cell(UINT32_MAX);
    const auto word = [](int8_t flag) { return flag == 1 ? Text("yes") : Text("no"); };
    for (const Collective& collective : collectives_.subspan(begin, end - begin)) {
      if (!profile_.is_shown(collective)) continue;
      const CollectiveLaunch& launch = all_.launches[collective.launch];
      const std::array<Argument, 8> arguments = {
          {{"rank_size", launch.ranks == UINT32_MAX ? unreported : launch.ranks},
           {"connection_id", connection_id(launch.call)},
           {"model id", launch.model},
           {"data_type", Text(collective_data_type_names().find(launch.data_type))},
           {"alg_type", profile_.strings[launch.algorithm]},
           {"count", launch.count == UINT64_MAX ? unreported : launch.count},
           {"relay", word(launch.relays)},
           {"retry", word(launch.retries)}}};
      sink.slice({first_tracks_.at(collective.group), profile_.strings[collective.name],
                  collective.start_ns + shift_ns_, collective.end_ns - collective.start_ns,
                  std::span(arguments).first(follows_script_ ? 6 : 8),
                  Flows{.incoming = has_call_arrows_ ? FlowRules::id_for_call(launch.call) : 0}});
    }
  }

 private:
  std::vector<StringId> order_groups(const std::vector<const Collective*>& first_of_groups) const {
    std::vector<StringId> groups;
    if (follows_script_) {
      // The host's groups come first, and each is followed by its fused one.
      std::vector<const Collective*> all = first_of_groups;
      std::stable_partition(all.begin(), all.end(), [](auto* each) { return !each->is_fused; });
      absl::flat_hash_map<StringId, size_t> places;
      for (const Collective* each : all) places.try_emplace(each->group_hash, places.size());
      std::stable_sort(all.begin(), all.end(), [&](auto* a, auto* b) {
        return places.at(a->group_hash) < places.at(b->group_hash);
      });
      for (const Collective* each : all) groups.push_back(each->group);
      return groups;
    }
    // The C++ exporter follows the order of two such maps, the second for fused collectives, copied
    // into another. With the same standard library, so do we.
    std::array<std::unordered_map<std::string, StringId>, 2> as_seen;
    for (const Collective* each : first_of_groups) {
      as_seen[each->is_fused ? 1 : 0].emplace(profile_.strings.view(each->group), each->group);
    }
    std::unordered_map<std::string, StringId> as_copied;
    for (const auto& seen : as_seen) {
      for (const auto& entry : seen) as_copied.insert(entry);
    }
    for (const auto& entry : as_copied) groups.push_back(entry.second);
    return groups;
  }

  const Profile& profile_;
  const Communication& all_;
  bool has_call_arrows_, follows_script_;
  int64_t shift_ns_;
  std::span<const Transfer> transfers_;
  std::span<const Collective> collectives_;
  std::vector<std::array<Text, 3>> words_;  // By kind: transport, data type and link.
  absl::flat_hash_map<StringId, uint32_t> first_tracks_;
};

Layer make_communication_layer(const Profile& profile, const TimelineDialect& dialect,
                               const Device& device) {
  return make_layer(profile, &device, "Communication",
                    dialect.uses_script_collectives ? kScriptSortIndex : kCommunicationSortIndex);
}

}  // namespace

CollectiveTracks collective_tracks(const Profile& profile, const TimelineDialect& dialect,
                                   uint16_t device) {
  CommunicationEvents events(profile, dialect, device);
  events.lay_out_tracks();
  return {make_communication_layer(profile, dialect, profile.devices[device]).pid,
          events.first_tracks()};
}

Layers communication_layers(const Profile& profile, const TimelineDialect& dialect) {
  Layers layers;
  for (size_t index = 0; index < profile.devices.size(); ++index) {
    const auto events =
        std::make_shared<CommunicationEvents>(profile, dialect, static_cast<uint16_t>(index));
    if (events->transfers() == 0) continue;
    Layer layer = make_communication_layer(profile, dialect, profile.devices[index]);
    layer.tracks = events->lay_out_tracks();
    layer.sources = {
        {events->transfers(), std::bind_front(&CommunicationEvents::emit_transfers, events)},
        {events->collectives(), std::bind_front(&CommunicationEvents::emit_collectives, events)}};
    layers.push_back(std::move(layer));
  }
  return layers;
}

}  // namespace npuprof::inline exporting
