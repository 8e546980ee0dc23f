// The 910B tags memory traffic with the kind of work that causes it, and can measure each such
// stream.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/options.h"

namespace npuprof::collector {

struct QosStreams {
  static constexpr size_t kMax = 20;  // That the driver's messages have room for.
  std::vector<std::string> names;
  std::vector<uint8_t> ids;
  std::vector<std::string> unknown_names;
};

// The streams that sys_mem_serviceflow names, or else the first eight that the driver lists.
QosStreams find_qos_streams(const Options& options, uint32_t device);

}  // namespace npuprof::collector
