// The tables of the SQLite database. Text is stored as ids into STRING_IDS. Each table refers to
// the profile, which must outlive it.
#pragma once

#include <vector>

#include "model/profile.h"
#include "model/table.h"

namespace npuprof::inline exporting {

inline ColumnSpec key_column(std::string name) { return {std::move(name), "INTEGER", true}; }

Table cann_api_table(const Profile& profile);
Table task_table(const Profile& profile);
Table compute_task_table(const Profile& profile);
Table schedule_task_table(const Profile& profile);
Table collective_table(const Profile& profile);
Table transfer_table(const Profile& profile);
Table task_pmu_table(const Profile& profile);
Table memcpy_table(const Profile& profile);
Table overlap_table(const Profile& profile);
Table frequency_table(const Profile& profile);
Table voltage_table(const Profile& profile);

// What every database has: strings, enumerations, versions, the machine and the session.
std::vector<Table> reference_tables(const Profile& profile);

}  // namespace npuprof::inline exporting
