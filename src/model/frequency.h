#pragma once

#include <vector>

#include "model/profile.h"

namespace npuprof::inline model {

// The cores' frequency at the start of recording, at each change, and at the end if that is known.
std::vector<LevelChange> frequency_during_session(const Device& device);

}  // namespace npuprof::inline model
