#include "model/frequency.h"

#include <algorithm>

namespace npuprof::inline model {

std::vector<LevelChange> frequency_during_session(const Device& device) {
  const Session& session = device.session;
  std::vector<LevelChange> levels = {{session.start_ns, static_cast<uint32_t>(device.nominal_mhz)}};
  for (const LevelChange& change : device.core_mhz) {
    if (change.time_ns < session.start_ns) {
      levels.front().value = change.value;
    } else {
      levels.push_back(change);
    }
  }
  if (session.end_ns) {
    const auto later = std::find_if(levels.begin(), levels.end(), [&](const LevelChange& level) {
      return level.time_ns > *session.end_ns;
    });
    levels.insert(later, {*session.end_ns, levels.back().value});
  }
  return levels;
}

}  // namespace npuprof::inline model
