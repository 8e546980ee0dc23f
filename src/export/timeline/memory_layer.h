#pragma once

#include "export/timeline/layers.h"

namespace npuprof::inline exporting {

Layers memory_layers(const Profile& profile, const TimelineDialect& dialect);

}  // namespace npuprof::inline exporting
