// Memory use, as summaries and as database tables. Each refers to the profile, which must outlive
// it.
#pragma once

#include "model/profile.h"
#include "model/table.h"

namespace npuprof::inline exporting {

Table npu_mem_table(const Profile& profile);
Table npu_module_mem_table(const Profile& profile);
Table memory_record_table(const Profile& profile);
Table operator_memory_table(const Profile& profile);
Table static_op_mem_table(const Profile& profile);

Table memory_sample_table(const Profile& profile);
Table module_sample_table(const Profile& profile);
Table memory_event_table(const Profile& profile);

}  // namespace npuprof::inline exporting
