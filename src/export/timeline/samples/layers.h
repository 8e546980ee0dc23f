// The layers of sampled sources.
#pragma once

#include "export/timeline/layers.h"

namespace npuprof::inline exporting {

Layers hbm_layers(const Profile& profile, const TimelineDialect& dialect);
Layers ddr_layers(const Profile& profile, const TimelineDialect& dialect);
Layers last_cache_layers(const Profile& profile, const TimelineDialect& dialect);
Layers cache_traffic_layers(const Profile& profile, const TimelineDialect& dialect);
Layers ai_cpu_cache_layers(const Profile& profile, const TimelineDialect& dialect);
Layers control_cpu_cache_layers(const Profile& profile, const TimelineDialect& dialect);
Layers qos_layers(const Profile& profile, const TimelineDialect& dialect);

Layers pcie_layers(const Profile& profile, const TimelineDialect& dialect);
Layers hccs_layers(const Profile& profile, const TimelineDialect& dialect);
Layers nic_layers(const Profile& profile, const TimelineDialect& dialect);
Layers roce_layers(const Profile& profile, const TimelineDialect& dialect);
Layers unified_bus_layers(const Profile& profile, const TimelineDialect& dialect);

Layers accelerator_layers(const Profile& profile, const TimelineDialect& dialect);
Layers soc_level_layers(const Profile& profile, const TimelineDialect& dialect);
Layers chip_link_layers(const Profile& profile, const TimelineDialect& dialect);
Layers die_link_layers(const Profile& profile, const TimelineDialect& dialect);

Layers host_cpu_layers(const Profile& profile, const TimelineDialect& dialect);
Layers host_memory_layers(const Profile& profile, const TimelineDialect& dialect);
Layers host_network_layers(const Profile& profile, const TimelineDialect& dialect);
Layers host_disk_layers(const Profile& profile, const TimelineDialect& dialect);
Layers system_call_layers(const Profile& profile, const TimelineDialect& dialect);
Layers cube_core_layers(const Profile& profile, const TimelineDialect& dialect);

}  // namespace npuprof::inline exporting
