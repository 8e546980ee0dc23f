#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "model/health.h"
#include "model/profile.h"
#include "read/capture/framework_folder.h"

namespace npuprof::inline read {

// What a framework's reader starts from. The profile has to outlive what is read.
struct FrameworkInput {
  const FrameworkFolder& folder;
  Profile* profile;  // Null without a readable capture, which `health` then already says.
  // Only these steps, by the framework's own numbers; both ends are included. Empty for all.
  std::vector<std::pair<uint32_t, uint32_t>> steps;
  Health& health;  // Paths are relative to the folder.
  // The profile was narrowed to it, and the framework's events have to follow.
  std::optional<Interval> window = {};
};

}  // namespace npuprof::inline read
