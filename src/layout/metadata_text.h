// The small text files beside a capture's data, as the collector and the simulator write them.
#pragma once

#include <array>
#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

namespace npuprof::inline layout {

// What npuprof's collector has to say, in host/. A line is kLossWord or kNoteWord, a cause and an
// effect, parted by tabs.
inline constexpr std::string_view kCollectorLog = "collector.log";
inline constexpr std::string_view kLossWord = "loss";
inline constexpr std::string_view kNoteWord = "note";

// NAME.done
inline std::string receipt_text(uint64_t bytes) {
  return "filesize:" + std::to_string(bytes) + "\n";
}

// start_info or end_info
inline std::string moment_text(int64_t wall_us, int64_t monotonic_ns, bool is_start) {
  const time_t seconds = wall_us / 1'000'000;
  tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 64> date{};
  const size_t size = std::strftime(date.data(), date.size(), "%F %T.", &parts);
  const std::string micros = std::to_string(1'000'000 + wall_us % 1'000'000).substr(1);
  const std::string own = is_start ? "Begin" : "End";
  const std::string other = is_start ? "End" : "Begin";
  return R"({"clockMonotonicRaw":")" + std::to_string(monotonic_ns) + R"(","collectionTime)" + own +
         R"(":")" + std::to_string(wall_us) + R"(","collectionDate)" + own + R"(":")" +
         std::string(date.data(), size) + micros + R"(","collectionTime)" + other +
         R"(":"","collectionDate)" + other + R"(":""})";
}

// dev_start.log
inline std::string timer_text(int64_t monotonic_ns, uint64_t ticks) {
  return "clock_monotonic_raw: " + std::to_string(monotonic_ns) +
         "\ncntvct: " + std::to_string(ticks) + "\n";
}

// host_start.log. The device's timer was read `delay_ticks` after the host's.
inline std::string host_timer_text(std::optional<uint32_t> device, int64_t monotonic_ns,
                                   uint64_t ticks, uint64_t delay_ticks) {
  return (device ? "[Device" + std::to_string(*device) + "]\n" : "[Host]\n") +
         timer_text(monotonic_ns, ticks) + "cntvct_diff: " + std::to_string(delay_ticks) + "\n";
}

}  // namespace npuprof::inline layout
