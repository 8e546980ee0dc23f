#pragma once

#include "timeline/layers.h"

namespace npuprof {

Layers memory_layers(const Profile& profile, const TimelineDialect& dialect);

}  // namespace npuprof
