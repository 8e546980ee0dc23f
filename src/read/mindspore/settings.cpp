#include "read/mindspore/settings.h"

#include <cmath>

#include "base/split.h"
#include "read/capture/capture.h"
#include "read/framework/info.h"

namespace npuprof::mindspore {

Settings read_settings(const FrameworkFolder& folder, const std::optional<Capture>& capture,
                       Health& health) {
  const auto info = read_profiler_info(folder, health);
  const auto parameter = [&](const char* name) {
    return info->text(std::string("profiler_parameters/") + name);
  };
  const auto flag = [&](const char* name) {
    return parameter(name).empty() ? std::nullopt : std::optional(parameter(name) == "true");
  };
  const auto lists = [&](const char* name, std::string_view word) {
    const std::string list = parameter(name);
    return list.empty() ? std::nullopt : std::optional(list.find(word) != std::string::npos);
  };
  Settings settings{.is_graph_level = info->text("jit_level") == "O2",
                    .has_schedule = flag("is_set_schedule").value_or(true),
                    .records_cpu = lists("activities", "\"CPU\""),
                    .records_npu = lists("activities", "\"NPU\""),
                    .records_memory = flag("profile_memory"),
                    .records_shapes = flag("record_shapes")};
  const uint32_t known_rank = folder.rank.value_or(capture ? capture->rank.value_or(0) : 0);
  settings.rank =
      parse_number<uint32_t>(info->text("ms_profiler_info/rank_id")).value_or(known_rank);
  settings.pipeline_number = settings.records_npu.value_or(true)
                                 ? settings.rank
                                 : info->count("ms_profiler_info/device_id");

  const std::string level = parameter("profiler_level");
  settings.records_only_marks = level == "LevelNone";
  settings.is_level0 =
      level.empty() ? capture && capture->options.level.ends_with('0') : level == "Level0";

  const std::string version = info->text("ms_version");
  if (const auto parts = split(version, '.'); parts.size() >= 2 && parts[0] == "2") {
    settings.is_before_27 = parse_number<uint32_t>(parts[1]).value_or(7) < 7;
  }
  return settings;
}

std::optional<int64_t> HostClock::to_ns(uint64_t ticks) const {
  const double distance = ticks >= sync_ticks ? static_cast<double>(ticks - sync_ticks)
                                              : -static_cast<double>(sync_ticks - ticks);
  const double offset_ns = std::nearbyint(distance * 1000 / mhz);
  constexpr auto kReach = static_cast<double>(kLatestNs);
  if (!(std::abs(offset_ns) < kReach)) return std::nullopt;
  const int64_t ns = sync_ns + static_cast<int64_t>(offset_ns);
  return ns >= 0 && ns < kLatestNs ? std::optional(ns) : std::nullopt;
}

HostClock read_host_clock(const FrameworkFolder& folder, const Capture& capture) {
  const Clock::Setup& setup = capture.host.clock.setup();
  HostClock clock{setup.mhz, setup.sync_ticks, setup.sync_monotonic_ns};
  try {
    const TimerReading reading =
        parse_timer_reading(read_small_file(folder.capture / kHostFolder / "host_start.log"));
    clock = {capture.machine.host_timer_mhz.value_or(HostClock().mhz), reading.ticks,
             reading.monotonic_ns};
  } catch (const InputError&) {
    // The capture has reported it, and has found another reading.
  }
  clock.sync_ns = std::clamp(clock.sync_ns + setup.wall_offset_ns, int64_t{0}, kLatestNs - 1);
  return clock;
}

}  // namespace npuprof::mindspore
