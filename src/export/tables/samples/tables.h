// The summaries and database tables of sampled sources.
#pragma once

#include "model/profile.h"
#include "model/table.h"

namespace npuprof::inline exporting {

Table hbm_summary(const Profile& profile);
Table hbm_table(const Profile& profile);
Table ddr_summary(const Profile& profile);
Table ddr_table(const Profile& profile);
Table last_cache_summary(const Profile& profile);
Table last_cache_table(const Profile& profile);
Table cache_traffic_summary(const Profile& profile);
Table ai_cpu_cache_summary(const Profile& profile);
Table control_cpu_cache_summary(const Profile& profile);
Table qos_table(const Profile& profile);

Table pcie_summary(const Profile& profile);
Table pcie_table(const Profile& profile);
Table hccs_summary(const Profile& profile);
Table hccs_table(const Profile& profile);
Table nic_summary(const Profile& profile);
Table nic_table(const Profile& profile);
Table roce_summary(const Profile& profile);
Table roce_table(const Profile& profile);
Table unified_bus_summary(const Profile& profile);
Table unified_bus_table(const Profile& profile);
Table network_device_table(const Profile& profile);

Table accelerator_table(const Profile& profile);
Table soc_level_summary(const Profile& profile);
Table soc_level_table(const Profile& profile);
Table die_link_table(const Profile& profile);
Table chip_link_table(const Profile& profile);
Table low_power_table(const Profile& profile);
Table translation_summary(const Profile& profile);
Table page_fault_summary(const Profile& profile);
Table media_engine_summary(const Profile& profile);

Table host_cpu_summary(const Profile& profile);
Table host_cpu_table(const Profile& profile);
Table host_memory_summary(const Profile& profile);
Table host_memory_table(const Profile& profile);
Table host_network_summary(const Profile& profile);
Table host_network_table(const Profile& profile);
Table host_disk_summary(const Profile& profile);
Table host_disk_table(const Profile& profile);
Table system_call_summary(const Profile& profile);
Table system_call_table(const Profile& profile);

Table cpu_time_summary(const Profile& profile);
Table process_cpu_summary(const Profile& profile);
Table system_memory_summary(const Profile& profile);
Table process_memory_summary(const Profile& profile);
Table control_cpu_events(const Profile& profile);
Table control_cpu_functions(const Profile& profile);
Table ai_cpu_events(const Profile& profile);
Table ai_cpu_functions(const Profile& profile);
Table scheduler_cpu_events(const Profile& profile);
Table scheduler_cpu_functions(const Profile& profile);

Table cube_core_summary(const Profile& profile);
Table vector_core_summary(const Profile& profile);
Table core_sample_table(const Profile& profile);
Table core_metric_table(const Profile& profile);

}  // namespace npuprof::inline exporting
