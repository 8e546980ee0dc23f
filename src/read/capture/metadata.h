// The small files in host/ and device_N/. Each parser throws an InputError that gives the cause.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/metrics.h"

namespace npuprof::inline read {

class JsonFields;

// Any field of a JSON file, for what only one source needs. Any thread may ask.
class Settings {
 public:
  Settings() = default;
  explicit Settings(std::shared_ptr<const JsonFields> fields) : fields_(std::move(fields)) {}

  // By a path such as "netCard/0/speed". Empty if there is no such field.
  std::string text(const std::string& path) const;

 private:
  std::shared_ptr<const JsonFields> fields_;
};

struct CoreInfo {
  double timer_mhz = 0;
  double nominal_mhz = 0;
  uint32_t cube_cores = 0, vector_cores = 0;
};

// info.json
struct MachineInfo {
  uint32_t platform = 0;
  uint32_t driver_version = 0;
  uint32_t pid = 0;
  std::optional<uint32_t> rank;
  std::string host_name;
  std::string host_uid;
  std::string process_name;
  bool has_long_sample_times = false;    // Collection version 2.0.
  bool tags_device_ranges = false;       // CANN 9.1 and later.
  std::optional<double> host_timer_mhz;  // Without it, host records hold monotonic nanoseconds.
  std::optional<CoreInfo> cores;
  Settings settings;
};

// sample.json
struct RecordingOptions {
  std::string level;
  bool records_acl_calls = true;
  bool records_task_times = true;
  bool records_blocks = false;
  bool counts_per_task = false;
  bool samples_counters = false;
  CounterSetup cube_counters, vector_counters;
  std::vector<uint32_t> l2_cache_events;
  Settings settings;

  bool is_level0() const { return level == "l0" || level == "level0"; }
};

// start_info: one moment on two clocks.
struct WallClockPair {
  int64_t wall_ns = 0;
  int64_t monotonic_ns = 0;
};

// host_start.log and dev_start.log
struct TimerReading {
  int64_t monotonic_ns = 0;
  uint64_t ticks = 0;
  uint64_t delay_ticks = 0;  // From this reading to the device's.
};

MachineInfo parse_machine_info(std::string_view text);
RecordingOptions parse_recording_options(std::string_view text);
WallClockPair parse_start_info(std::string_view text);
int64_t parse_end_info(std::string_view text);
TimerReading parse_timer_reading(std::string_view text);

}  // namespace npuprof::inline read
