#pragma once

#include <vector>

#include "model/profile.h"

namespace npuprof::inline model {

// Some kernels are only the means of a collective or of the runtime, and are counted differently.
struct OperatorRole {
  bool counts_as_computing;
  bool is_listed;             // In op_summary.
  bool adds_to_total_time;    // In op_statistic.
  bool schedules_collective;  // The database keeps these in a table of their own.
  bool drives_fused_collective;
};

// The result is indexed like Profile::operators.
std::vector<OperatorRole> operator_roles(const Profile& profile);

}  // namespace npuprof::inline model
