#include "read/capture/metadata.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "base/error.h"
#include "base/say.h"
#include "base/split.h"
#include "base/strings.h"
#include "read/capture/json_fields.h"

namespace npuprof::inline read {
namespace {

// Bounds far beyond real values, within which no sum of times can overflow.
constexpr int64_t kLatestWallUs = 4'000'000'000'000'000;  // The year 2096.
constexpr int64_t kLongestUptimeNs = 2'000'000'000'000'000'000;
constexpr uint64_t kMaxTicks = uint64_t{1} << 63;
constexpr uint64_t kLongestDelayTicks = 1'000'000'000'000;
constexpr double kSlowestMhz = 0.1;
constexpr double kFastestMhz = 100'000;

double read_mhz(const JsonFields& json, const std::string& path) {
  return json.number(path, kSlowestMhz, kFastestMhz);
}

std::vector<uint32_t> read_events(const JsonFields& json, const std::string& path) {
  std::vector<uint32_t> events;
  const std::string list = absl::AsciiStrToLower(json.text(path));
  for (std::string_view event : split(list, ',')) {
    event = trim(event);
    if (event.starts_with("0x")) event.remove_prefix(2);
    const auto number = parse_number<uint32_t>(event, 16);
    if (!number) throw InputError(say("has an event in \"{}\" that is not a number", path));
    if (events.size() < kMaxCounters) events.push_back(*number);
  }
  return events;
}

}  // namespace

std::string Settings::text(const std::string& path) const {
  return fields_ ? fields_->text(path) : "";
}

MachineInfo parse_machine_info(std::string_view text) {
  const auto fields = std::make_shared<const JsonFields>(text);
  const JsonFields& json = *fields;
  MachineInfo info;
  info.settings = Settings(fields);
  info.platform = json.number<uint32_t>("platform_version", 0, UINT16_MAX);
  info.driver_version = json.count("drvVersion");
  info.pid = json.count("pid");
  info.rank = parse_number<uint32_t>(json.text("rank_id"));
  info.host_name = json.text("hostname");
  info.process_name = json.text("pid_name");
  info.has_long_sample_times = json.text("version") == "2.0";
  const std::string cann = json.text("cannVersion") + ".";
  const auto parts = split(cann, '.');
  const auto part = [&](size_t index) { return parse_number<int>(parts[index]).value_or(0); };
  info.tags_device_ranges = parts.size() > 1 && std::pair(part(0), part(1)) >= std::pair(9, 1);
  info.host_uid = json.text("hostUid").empty() ? "0" : json.text("hostUid");
  if (parse_number<double>(json.text("CPU/0/Frequency")).value_or(0) != 0) {
    info.host_timer_mhz = read_mhz(json, "CPU/0/Frequency");
  }
  if (!json.text("DeviceInfo/0").empty()) {
    info.cores = {.timer_mhz = read_mhz(json, "DeviceInfo/0/hwts_frequency"),
                  .nominal_mhz = read_mhz(json, "DeviceInfo/0/aic_frequency"),
                  .cube_cores = json.count("DeviceInfo/0/ai_core_num"),
                  .vector_cores = json.count("DeviceInfo/0/aiv_num")};
  }
  return info;
}

RecordingOptions parse_recording_options(std::string_view text) {
  const auto fields = std::make_shared<const JsonFields>(text);
  const JsonFields& json = *fields;
  RecordingOptions options;
  options.settings = Settings(fields);
  options.level = json.text("profLevel").empty() ? json.text("prof_level") : json.text("profLevel");
  options.records_acl_calls = json.text("acl") != "off";
  options.records_task_times =
      json.text("stars_acsq_task") == "on" || json.text("hwts_log") == "on";
  options.records_blocks = json.text("taskBlock") == "on";
  const std::string mode = json.text("ai_core_profiling_mode");
  options.counts_per_task = mode == "task-based" && json.text("ai_core_profiling") == "on";
  options.samples_counters = mode == "sample-based";
  options.cube_counters = {json.text("ai_core_metrics"),
                           read_events(json, "ai_core_profiling_events")};
  options.vector_counters = {json.text("aiv_metrics"), read_events(json, "aiv_profiling_events")};
  options.l2_cache_events = read_events(json, "l2CacheTaskProfilingEvents");
  return options;
}

WallClockPair parse_start_info(std::string_view text) {
  const JsonFields json(text);
  return {json.number<int64_t>("collectionTimeBegin", 0, kLatestWallUs) * 1000,
          json.number<int64_t>("clockMonotonicRaw", 0, kLongestUptimeNs)};
}

int64_t parse_end_info(std::string_view text) {
  return JsonFields(text).number<int64_t>("collectionTimeEnd", 0, kLatestWallUs) * 1000;
}

TimerReading parse_timer_reading(std::string_view text) {
  const auto field = [&](std::string_view name, std::string value = "") {
    for (std::string_view lines = without_byte_order_mark(text); !lines.empty();) {
      const std::string_view line = take_until(lines, '\n');
      const size_t colon = line.find(':');
      if (colon != std::string_view::npos && trim(line.substr(0, colon)) == name) {
        value = trim(line.substr(colon + 1));
      }
    }
    return value;
  };
  return {
      require_number<int64_t>("clock_monotonic_raw", field("clock_monotonic_raw"), 0,
                              kLongestUptimeNs),
      require_number<uint64_t>("cntvct", field("cntvct"), 0, kMaxTicks),
      require_number<uint64_t>("cntvct_diff", field("cntvct_diff", "0"), 0, kLongestDelayTicks)};
}

}  // namespace npuprof::inline read
