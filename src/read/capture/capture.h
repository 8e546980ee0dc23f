// A PROF folder, opened: its metadata read, its clocks set up and its slices listed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "model/profile.h"
#include "read/capture/chips.h"
#include "read/capture/clock.h"
#include "read/capture/metadata.h"
#include "read/capture/slices.h"

namespace npuprof::inline read {

inline constexpr std::string_view kHostFolder = "host";

struct CaptureFolder {
  std::string name;
  Session session;
  Clock clock;
  SourceFiles files;
  TickRange wanted;  // The bulky sources keep only these records; see read/link/part.h.
  Settings machine_settings, recording_settings;  // info.json and sample.json
};

struct DeviceFolder : CaptureFolder {
  uint32_t id = 0;
  CoreInfo cores;
  // Without it, `clock` takes any ticks, and has to be anchored before it converts them.
  bool has_clock_sync = true;
  int64_t sync_uptime_ns = 0;  // The device's own monotonic clock at that reading.
  Clock host_clock;            // For the host's ticks, by this folder's readings.
};

struct Capture {
  Chip chip;
  MachineInfo machine;
  RecordingOptions options;
  // As the framework or else the collector gives it; otherwise that of the only device.
  std::optional<uint32_t> rank;
  Dialect dialect;
  bool reports_flips = false;
  bool has_host_folder = false;
  CaptureFolder host;
  std::vector<DeviceFolder> devices;  // In the order of their names.
};

// What one folder lacks is taken from another and reported. Throws an InputError only if no folder
// names the chip or the time.
Capture open_capture(const std::filesystem::path& path, Health& health,
                     Extent extent = Extent::kWhole);

}  // namespace npuprof::inline read
