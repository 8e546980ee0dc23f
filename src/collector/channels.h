// Which of a device's channels the options need, and what the driver is told for each. This covers
// the chips with the STARS scheduler and eight counters, 910B and 310B.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "collector/driver.h"
#include "collector/options.h"

namespace npuprof::collector {

inline constexpr uint32_t k910b = 5, k310b = 7;
inline constexpr uint32_t kAiCpuChannel = 143;

struct ChannelPlan {
  uint32_t id;
  std::string stem;
  ChannelStart::Kind kind;
  uint32_t period_ms = 0;
  std::vector<uint32_t> settings = {};
  size_t record_bytes = 1;    // Where it is known, slices begin with a record.
  bool is_optional = false;   // Many devices lack it, so its absence is not worth a note.
  bool appears_late = false;  // The device offers it only once the AI CPU has been started.
};

struct CounterGroup {
  std::string name;
  std::vector<uint32_t> events;
};
// Empty without aic_metrics.
CounterGroup counter_group(const Options& options, uint32_t platform, bool of_vector_cores);
std::vector<uint32_t> l2_cache_events(const Options& options);
// The counters of address translation, which come with those of the L2 cache on the 910B.
std::vector<uint32_t> translation_events(const Options& options, uint32_t platform);
std::vector<uint32_t> scheduler_cpu_events(const Options& options);
// Whether the AI CPU has to report through its channel, as it does for collectives on the 910B.
bool needs_ai_cpu_channel(const Options& options, uint32_t platform);

std::vector<ChannelPlan> plan_channels(const Options& options, uint32_t device, uint32_t platform,
                                       const std::set<uint32_t>& offered);
// What the options ask for but the device cannot give us, in words for the user.
std::vector<std::string> unmet_wishes(const Options& options, uint32_t device, uint32_t platform);

constexpr uint32_t period_ms(uint32_t hertz) { return hertz == 0 ? 20 : 1000 / hertz; }

}  // namespace npuprof::collector
