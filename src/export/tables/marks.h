// Marks and ranges, as tables. Each refers to the profile, which must outlive it.
#pragma once

#include "model/profile.h"
#include "model/table.h"

namespace npuprof::inline exporting {

Table msprof_tx_table(const Profile& profile);
Table mark_table(const Profile& profile);

// The database lists marks on devices as tasks.
Table with_device_marks(const Profile& profile, Table tasks);

}  // namespace npuprof::inline exporting
