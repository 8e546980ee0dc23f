// The tables of what goes on inside tasks, and on the 950's CCUs and DPUs.
#pragma once

#include "model/profile.h"
#include "model/table.h"

namespace npuprof::inline exporting {

Table block_table(const Profile& profile);
Table block_imbalance_summary(const Profile& profile);
Table fusion_part_table(const Profile& profile);
Table turn_phase_table(const Profile& profile);
Table firmware_copy_table(const Profile& profile);
// The vendor's script lists them after the tasks.
Table with_firmware_copies(const Profile& profile, Table task_time);
Table pipe_interval_table(const Profile& profile);
Table pipe_sample_table(const Profile& profile);

Table ccu_instruction_summary(const Profile& profile);
Table ccu_instruction_file(const Profile& profile);  // The same, with durations spelled as times.
Table ccu_instruction_table(const Profile& profile);
Table ccu_channel_summary(const Profile& profile);
Table dpu_task_table(const Profile& profile);

}  // namespace npuprof::inline exporting
