#include "read/torch/settings.h"

#include <algorithm>

#include "base/error.h"
#include "read/capture/byte_source.h"
#include "read/capture/metadata.h"
#include "read/framework/info.h"

namespace npuprof::torch {
namespace {

constexpr int64_t kLargestReading = int64_t{1} << 61;
constexpr int64_t kReachNs = 400 * int64_t{86'400'000'000'000};

// Loading the capture has already reported what is wrong with its files.
template <class Parsed>
std::optional<Parsed> read_host_file(const FrameworkFolder& folder, const char* name,
                                     Parsed (*parse)(std::string_view)) {
  try {
    if (!folder.capture.empty()) return parse(read_small_file(folder.capture / "host" / name));
  } catch (const InputError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

int64_t reading(const JsonFields& info, const std::string& path) {
  return std::clamp<int64_t>(parse_number<int64_t>(info.text(path)).value_or(0), 0,
                             kLargestReading);
}

HostClock choose_clock(const FrameworkFolder& folder, const JsonFields& info) {
  constexpr double kUsualMhz = 100;
  const auto machine = read_host_file(folder, "info.json", parse_machine_info);
  const auto timer = read_host_file(folder, "host_start.log", parse_timer_reading);
  const WallClockPair moment =
      read_host_file(folder, "start_info", parse_start_info)
          .value_or(WallClockPair{reading(info, "end_info/collectionTimeEnd"),
                                  reading(info, "end_info/MonotonicTimeEnd")});
  HostClock clock{.sync_wall_ns = std::min(moment.wall_ns, kLargestReading) - moment.monotonic_ns};
  if (moment.wall_ns > 0) {
    clock.earliest_ns = std::max<int64_t>(std::min(moment.wall_ns, kLargestReading) - kReachNs, 0);
    clock.latest_ns = std::min(moment.wall_ns, kLargestReading) + kReachNs;
  }
  const std::string counts_ticks = info.text("start_info/syscnt_enable");
  if (counts_ticks.empty() ? !(machine && machine->host_timer_mhz) : counts_ticks != "true")
    return clock;
  const double mhz =
      (machine ? machine->host_timer_mhz : parse_number<double>(info.text("start_info/freq")))
          .value_or(kUsualMhz);
  clock.ns_per_tick = 1000 / (mhz > 0 ? mhz : kUsualMhz);
  clock.sync_ticks = timer ? static_cast<int64_t>(std::min<uint64_t>(timer->ticks, INT64_MAX))
                           : reading(info, "start_info/start_cnt");
  clock.sync_wall_ns += timer ? timer->monotonic_ns : reading(info, "start_info/start_monotonic");
  return clock;
}

// Without a word from the framework, all that the capture has is wanted.
Level choose_level(const std::string& word, const FrameworkFolder& folder) {
  if (word == "Level_none") return Level::kNone;
  if (word == "Level0") return Level::k0;
  if (word == "Level1") return Level::k1;
  if (word == "Level2") return Level::k2;
  const std::optional<Capture> capture = open_capture_of(folder);
  return capture && capture->options.level.ends_with('0') ? Level::k0 : Level::k2;
}

}  // namespace

Settings read_settings(const FrameworkFolder& folder, Health& health) {
  const auto info = read_profiler_info(folder, health);
  const auto option = [&](const std::string& name) {
    return info->text("config/experimental_config/" + name);
  };
  const auto is_on = [&](const std::string& name) {
    return info->text("config").empty() || option(name) == "true";
  };
  const std::string activities = info->text("config/common_config/activities");
  const auto rank = parse_number<uint32_t>(info->text("rank_id"));
  return {.level = choose_level(option("_profiler_level"), folder),
          .records_cpu = activities.find("ProfilerActivity.CPU") != std::string::npos,
          .records_npu = activities.find("ProfilerActivity.NPU") != std::string::npos,
          .has_l2_cache = is_on("_l2_cache"),
          .has_network = is_on("_sys_io"),
          .has_interconnect = is_on("_sys_interconnection"),
          .shows_host_memory = info->text("npuprof/shows_host_memory") == "true",
          .missed_runtime = info->text("npuprof/missed_runtime") == "true",
          .rank = rank          ? *rank
                  : folder.rank ? int64_t{*folder.rank}
                                : -1,
          .clock = choose_clock(folder, *info)};
}

}  // namespace npuprof::torch
