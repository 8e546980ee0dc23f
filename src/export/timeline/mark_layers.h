#pragma once

#include "export/timeline/layers.h"

namespace npuprof::inline exporting {

// One for the host's marks, and one for those of each device.
Layers mark_layers(const Profile& profile, const TimelineDialect& dialect);

// It has no events yet.
Layer make_host_mark_layer(const Profile& profile);

std::span<const DeviceMark> shown_marks(const Device& device);

}  // namespace npuprof::inline exporting
