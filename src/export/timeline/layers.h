// The timeline's layers: one for the host, or one for each device that has the data. Each refers
// to the profile, which must outlive it.
#pragma once

#include <string>
#include <vector>

#include "model/flows.h"
#include "model/layer.h"
#include "model/profile.h"

namespace npuprof::inline exporting {

using Layers = std::vector<Layer>;

Layers api_layers(const Profile& profile, const TimelineDialect& dialect);
Layers task_layers(const Profile& profile, const TimelineDialect& dialect);
Layers step_layers(const Profile& profile, const TimelineDialect& dialect);
Layers communication_layers(const Profile& profile, const TimelineDialect& dialect);
Layers frequency_layers(const Profile& profile, const TimelineDialect& dialect);
Layers low_power_layers(const Profile& profile, const TimelineDialect& dialect);
Layers voltage_layers(const Profile& profile, const TimelineDialect& dialect);
Layers overlap_layers(const Profile& profile, const TimelineDialect& dialect);

// The layer of one device's collectives, and the track of each group in it.
struct CollectiveTracks {
  int64_t pid;
  absl::flat_hash_map<StringId, uint32_t> by_group;
};
CollectiveTracks collective_tracks(const Profile& profile, const TimelineDialect& dialect,
                                   uint16_t device);

// Readers take the process, the layer and the device back out of a layer's pid. With no device,
// the layer is the host's.
inline Layer make_layer(const Profile& profile, const Device* device, std::string name,
                        uint32_t sort_index) {
  constexpr uint32_t kHost = 31;
  return {.name = std::move(name),
          .label = device == nullptr ? "CPU" : "NPU " + std::to_string(device->id),
          .pid = profile.pid << 10 | sort_index << 5 | (device == nullptr ? kHost : device->id),
          .sort_index = sort_index};
}

inline Layer make_hardware_layer(const Profile& profile, const Device& device) {
  return make_layer(profile, &device, "Ascend Hardware", 14);
}

// Streams that a long graph was spread over share the track of the stream that it asked for.
inline uint32_t track_of(const Profile& profile, uint32_t stream) {
  if (!profile.dialect.timeline.joins_logical_streams) return stream;
  const auto logical = profile.logical_streams.find(stream);
  return logical == profile.logical_streams.end() ? stream : logical->second;
}

}  // namespace npuprof::inline exporting
