// The summaries and database tables of sampled sources.
#pragma once

#include "model/profile.h"
#include "model/table.h"

namespace npuprof {

Table hbm_summary(const Profile& profile);
Table hbm_table(const Profile& profile);
Table ddr_summary(const Profile& profile);
Table ddr_table(const Profile& profile);
Table last_cache_summary(const Profile& profile);
Table last_cache_table(const Profile& profile);
Table qos_table(const Profile& profile);

Table pcie_summary(const Profile& profile);
Table pcie_table(const Profile& profile);
Table hccs_summary(const Profile& profile);
Table hccs_table(const Profile& profile);
Table nic_summary(const Profile& profile);
Table nic_table(const Profile& profile);
Table roce_summary(const Profile& profile);
Table roce_table(const Profile& profile);

Table accelerator_table(const Profile& profile);
Table soc_level_summary(const Profile& profile);
Table soc_level_table(const Profile& profile);
Table die_link_table(const Profile& profile);
Table translation_summary(const Profile& profile);
Table media_engine_summary(const Profile& profile);

}  // namespace npuprof
