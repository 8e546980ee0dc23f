// Which of a device's channels the options need, and what the driver is told for each. This covers
// the chips with the STARS scheduler and eight counters: see Chip::has_known_channels.
//
// The AI CPU's channels carry fused and AI CPU-driven collectives, so a 910B records them at every
// task level. They appear only after the AI CPU has started, so they are asked for at growing
// intervals of up to 250 ms.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "collector/driver.h"
#include "collector/options.h"
#include "layout/chip.h"

namespace npuprof::collector {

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

// For a chip whose channels we do not know, and without an answer from the driver, the result has
// no features, so that nothing is asked of the device that it may lack.
Chip recordable_chip(std::optional<uint32_t> platform);

struct CounterGroup {
  std::string name;
  std::vector<uint32_t> events;
};
// Empty without aic_metrics.
CounterGroup counter_group(const Options& options, const Chip& chip, bool of_vector_cores);
std::vector<uint32_t> l2_cache_events(const Options& options);
// The counters of address translation, which come with those of the L2 cache on the 910B.
std::vector<uint32_t> translation_events(const Options& options, const Chip& chip);
std::vector<uint32_t> scheduler_cpu_events(const Options& options);
// Whether the AI CPU has to report through its channel, as it does for collectives on the 910B.
bool needs_ai_cpu_channel(const Options& options, const Chip& chip);

std::vector<ChannelPlan> plan_channels(const Options& options, uint32_t device, const Chip& chip,
                                       const std::set<uint32_t>& offered);
// What the options ask for but the device cannot give us, in words for the user.
std::vector<std::string> unmet_wishes(const Options& options, uint32_t device, const Chip& chip);

constexpr uint32_t period_ms(uint32_t hertz) { return hertz == 0 ? 20 : 1000 / hertz; }

}  // namespace npuprof::collector
