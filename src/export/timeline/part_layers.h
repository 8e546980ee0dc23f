// The layers of what goes on inside tasks, and on the 950's CCUs and DPUs.
#pragma once

#include "export/timeline/layers.h"

namespace npuprof::inline exporting {

Layers subtask_layers(const Profile& profile, const TimelineDialect& dialect);
Layers block_layers(const Profile& profile, const TimelineDialect& dialect);
Layers fusion_part_layers(const Profile& profile, const TimelineDialect& dialect);
Layers turn_phase_layers(const Profile& profile, const TimelineDialect& dialect);
Layers firmware_copy_layers(const Profile& profile, const TimelineDialect& dialect);
Layers pipe_layers(const Profile& profile, const TimelineDialect& dialect);
Layers ccu_layers(const Profile& profile, const TimelineDialect& dialect);
Layers dpu_layers(const Profile& profile, const TimelineDialect& dialect);

}  // namespace npuprof::inline exporting
