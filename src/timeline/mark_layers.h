#pragma once

#include "timeline/layers.h"

namespace npuprof {

// One for the host's marks, and one for those of each device.
Layers mark_layers(const Profile& profile, const TimelineDialect& dialect);

}  // namespace npuprof
