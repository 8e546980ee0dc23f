#include <algorithm>

#include "base/distinct.h"
#include "export/tables/columns.h"
#include "export/tables/duration_statistics.h"
#include "export/tables/summaries.h"
#include "model/kernels.h"

namespace npuprof::inline exporting {
namespace {

struct OperatorGroup {
  uint32_t device;
  Row op;  // Any of the group's.
  DurationStatistics durations;
  double device_total_ns = 0;

  double percent() const {
    return device_total_ns > 0 ? durations.total_ns() / device_total_ns * 100 : 0;
  }
};

void add_groups(const Profile& profile, const Device& device,
                const std::vector<OperatorRole>& roles, std::vector<OperatorGroup>& listed) {
  Distinct<std::pair<StringId, StringId>> keys;
  std::vector<Row> group_of;
  std::vector<OperatorGroup> groups;
  for (Row row = 0; row < profile.operators.size(); ++row) {
    group_of.push_back(keys.add({profile.operators[row].type, profile.operators[row].core_type}));
    if (group_of.back() == groups.size()) groups.push_back({device.id, row, {}});
  }
  const Tasks& tasks = profile.tasks;
  for (Row row = device.first_task; row < device.end_task; ++row) {
    const Row op = tasks.op[row];
    if (op != kNoRow && roles[op].adds_to_total_time &&
        tasks.start_ns[row] > device.session.start_ns) {
      groups[group_of[op]].durations.add(tasks.duration_ns(row), tasks.duration_rest[row]);
    }
  }
  double total_ns = 0;
  for (const OperatorGroup& group : groups) total_ns += group.durations.total_ns();
  for (OperatorGroup& group : groups) {
    group.device_total_ns = total_ns;
    if (group.durations.count() > 0 && roles[group.op].is_listed &&
        profile.operators[group.op].type != StringId::kNotAvailable) {
      listed.push_back(group);
    }
  }
}

}  // namespace

Table op_statistic_table(const Profile& profile) {
  const std::vector<OperatorRole> roles = operator_roles(profile);
  std::vector<OperatorGroup> groups;
  for (const Device& device : profile.devices) add_groups(profile, device, roles, groups);
  std::stable_sort(groups.begin(), groups.end(),
                   [](const OperatorGroup& a, const OperatorGroup& b) {
                     return a.durations.total_ns() > b.durations.total_ns();
                   });
  const size_t count = groups.size();
  // When models are named, all tasks are of one model.
  const bool names_model = profile.dialect.summary.names_models;
  const StringPool& text = profile.strings;
  return make_table(
      "op_statistic", count, [groups = std::move(groups)](size_t index) { return groups[index]; },
      column("Device_id", [](const OperatorGroup& group) { return group.device; }),
      column_if(
          names_model, "Model Name",
          [&](const OperatorGroup&) { return text[profile.model_name(profile.model_of(0))]; }),
      column("OP Type",
             [&](const OperatorGroup& group) { return text[profile.operators[group.op].type]; }),
      column(
          "Core Type",
          [&](const OperatorGroup& group) { return text[profile.operators[group.op].core_type]; }),
      column("Count", [](const OperatorGroup& group) { return group.durations.count(); }),
      column("Total Time(us)",
             [](const OperatorGroup& group) { return group.durations.total_us(); }),
      column("Min Time(us)", [](const OperatorGroup& group) { return group.durations.least_us(); }),
      column("Avg Time(us)", [](const OperatorGroup& group) { return group.durations.mean_us(); }),
      column("Max Time(us)", [](const OperatorGroup& group) { return group.durations.most_us(); }),
      column("Ratio(%)", [](const OperatorGroup& group) { return Real{group.percent()}; }));
}

}  // namespace npuprof::inline exporting
