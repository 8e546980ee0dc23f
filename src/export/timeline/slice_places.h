// Where the timeline draws a row of the profile, so that a framework's arrow can lead there.
#pragma once

#include <cstdint>
#include <vector>

#include "export/timeline/layers.h"
#include "export/timeline/mark_layers.h"
#include "read/link/launched_kernels.h"

namespace npuprof::inline exporting {

// It must not outlive the profile.
class SlicePlaces {
 public:
  struct Place {
    int64_t pid;
    uint32_t track;
    int64_t start_ns;
  };

  SlicePlaces(const Profile& profile, const TimelineDialect& dialect)
      : profile_(profile),
        marks_pid_(make_host_mark_layer(profile).pid),
        host_shift_ns_(shift_ns(dialect, profile.session)) {
    for (const Device& device : profile.devices) {
      devices_.push_back({make_hardware_layer(profile, device).pid,
                          shift_ns(dialect, device.session),
                          collective_tracks(profile, dialect, devices_.size())});
    }
  }

  Place of(EventRow event) const {
    if (event.kind == EventRow::kTask) {
      const Tasks& tasks = profile_.tasks;
      const OfDevice& device = devices_[tasks.device[event.row]];
      return {device.hardware_pid, track_of(profile_, tasks.stream[event.row]),
              tasks.start_ns[event.row] + device.shift_ns};
    }
    if (event.kind == EventRow::kCollective) {
      const Collective& collective = profile_.communication.collectives[event.row];
      const OfDevice& device = devices_[collective.device];
      return {device.collectives.pid, device.collectives.by_group.at(collective.group),
              collective.start_ns + device.shift_ns};
    }
    const HostMark& mark = profile_.marks[event.row];
    return {marks_pid_, mark.thread, mark.time_ns + host_shift_ns_};
  }

 private:
  struct OfDevice {
    int64_t hardware_pid, shift_ns;
    CollectiveTracks collectives;
  };

  const Profile& profile_;
  int64_t marks_pid_, host_shift_ns_;
  std::vector<OfDevice> devices_;
};

}  // namespace npuprof::inline exporting
