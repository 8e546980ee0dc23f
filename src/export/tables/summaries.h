// The tables that become CSV or JSON summaries. Each refers to the profile, which must outlive it.
#pragma once

#include <initializer_list>
#include <vector>

#include "model/profile.h"
#include "model/table.h"

namespace npuprof::inline exporting {

Table op_summary_table(const Profile& profile);
Table op_statistic_table(const Profile& profile);
Table task_time_table(const Profile& profile);
Table task_statistics_table(const Profile& profile);  // The 310's form of task_time.
Table subtask_table(const Profile& profile);
Table api_statistic_table(const Profile& profile);
Table l2_cache_table(const Profile& profile);
Table communication_statistic_table(const Profile& profile);
Table step_trace_table(const Profile& profile);
Table fusion_op_table(const Profile& profile);

// Every summary starts with the device.
inline std::vector<ColumnSpec> summary_columns(std::initializer_list<const char*> names) {
  std::vector<ColumnSpec> columns = {{"Device_id"}};
  for (const char* name : names) columns.push_back({name});
  return columns;
}

inline Instant summary_time(const Profile& profile, const Device& device, int64_t time_ns) {
  return {time_ns + (profile.dialect.summary.shifts_times ? device.session.script_shift_ns : 0)};
}

// For the summaries that only the vendor's script writes, on any chip.
inline Instant script_summary_time(const Device& device, int64_t time_ns) {
  return {time_ns + device.session.script_shift_ns};
}

inline Text operator_name(const Profile& profile, Row op) {
  return profile.strings[op == kNoRow ? StringId::kNotAvailable : profile.operators[op].name];
}

}  // namespace npuprof::inline exporting
