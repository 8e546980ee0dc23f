// Lines that the collector copies from Linux's /proc.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "read/decode/samples/words.h"

namespace npuprof::inline read {

// /proc/PID/stat
struct ProcessStatus {
  uint32_t id, core;
  double own_ticks, child_ticks;
};

inline std::optional<ProcessStatus> parse_process_status(std::string_view line) {
  // The name may hold spaces and brackets of its own.
  const void* bracket = memrchr(line.data(), ')', line.size());
  if (bracket == nullptr) return {};
  const auto name_end = static_cast<size_t>(static_cast<const char*>(bracket) - line.data());
  Words head(line);
  Words words(line.substr(name_end + 1));
  ProcessStatus status{.id = head.integer<uint32_t>()};
  words.skip(11);
  for (double* ticks : {&status.own_ticks, &status.child_ticks}) {
    *ticks = static_cast<double>(words.integer());
    *ticks += static_cast<double>(words.integer());
  }
  words.skip(21);
  status.core = words.integer<uint32_t>();
  return head.is_sound() && words.is_sound() ? std::optional(status) : std::nullopt;
}

// The ten counts of clock ticks after a CPU's name in /proc/stat.
inline std::array<double, 10> read_cpu_ticks(Words& words) {
  std::array<double, 10> ticks{};
  for (double& count : ticks) count = static_cast<double>(words.integer());
  return ticks;
}

}  // namespace npuprof::inline read
