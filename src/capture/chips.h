#pragma once

#include <cstdint>
#include <string_view>

#include "model/dialect.h"

namespace npuprof {

// What differs between chips. No other code asks which chip it is.
struct Chip {
  uint32_t platform;  // "platform_version" in info.json.
  std::string_view name;
  bool has_decoders = false;  // For its device records; host records are the same everywhere.
  bool has_separate_vector_cores = false;
  bool may_expand_streams = false;
  bool may_report_flips = true;
  double usual_timer_mhz = 50;  // For a device whose info.json is lost.
  uint32_t cache_slices = 4;    // Of the last-level cache. The driver may report more.
  uint8_t last_cube_core = 0;   // In samples, the vector cores are numbered after it.
  Exporter exporter = Exporter::kScript;
};

// A chip that is not in the table has no decoders.
Chip find_chip(uint32_t platform);

}  // namespace npuprof
