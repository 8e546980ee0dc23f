#include "model/kernels.h"

namespace npuprof::inline model {

std::vector<OperatorRole> operator_roles(const Profile& profile) {
  std::vector<OperatorRole> roles;
  roles.reserve(profile.operators.size());
  for (const Operator& op : profile.operators) {
    const std::string_view name = profile.strings.view(op.name);
    const std::string_view core = profile.strings.view(op.core_type);
    const bool schedules = op.serves_collectives || name.ends_with("AicpuKernel");
    const bool is_vector_collective = name.ends_with("AivKernel");
    const bool communicates = core == "COMMUNICATION" || core == "HCCL_AI_CPU";
    const bool is_housekeeping = core == "WRITE_BACK" || core == "INVALID";
    roles.push_back({.counts_as_computing = !schedules && !is_vector_collective,
                     .is_listed = !is_housekeeping && (!communicates || is_vector_collective),
                     .adds_to_total_time = !communicates,
                     .schedules_collective = schedules,
                     .drives_fused_collective = schedules && !name.ends_with("AicpuKernel")});
  }
  return roles;
}

}  // namespace npuprof::inline model
