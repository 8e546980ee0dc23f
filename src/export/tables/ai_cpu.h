// The AI CPU's summaries. Each refers to the profile, which must outlive it.
#pragma once

#include "model/profile.h"
#include "model/table.h"

namespace npuprof::inline exporting {

Table aicpu_table(const Profile& profile);
Table aicpu_mi_table(const Profile& profile);
Table dp_table(const Profile& profile);

}  // namespace npuprof::inline exporting
