#include <memory>

#include "export/tables/columns.h"
#include "export/tables/database.h"
#include "model/call_selection.h"
#include "model/kernels.h"

namespace npuprof::inline exporting {
namespace {

struct OperatorRow {
  Row global_id;
  const Operator& op;
};

// The operators that pass `is_wanted`, by global task id. Launches are listed whether they ran or
// not; after them come kernels whose launch was lost.
class OperatorRows {
 public:
  template <class IsWanted>
  OperatorRows(const Profile& profile, IsWanted is_wanted) : profile_(profile) {
    const std::vector<OperatorRole> roles = operator_roles(profile);
    const auto wants = [&](Row op) { return op != kNoRow && is_wanted(roles[op]); };
    const Column<Row>& launched = profile.launches.op;
    launches_ = select_rows(0, launched.size(), [&](Row row) { return wants(launched[row]); });
    const Tasks& tasks = profile.tasks;
    auto next_id = static_cast<Row>(launched.size());
    orphans_ = select_rows(0, tasks.size(), [&](Row row) {
      if (tasks.global_id[row] < next_id) return false;
      next_id = tasks.global_id[row] + 1;
      return wants(tasks.op[row]);
    });
  }

  size_t size() const { return launches_.size() + orphans_.size(); }

  OperatorRow at(size_t index) const {
    if (index < launches_.size()) {
      const Row launch = launches_[index];
      return {launch, profile_.operators[profile_.launches.op[launch]]};
    }
    const Row task = orphans_[index - launches_.size()];
    return {profile_.tasks.global_id[task], profile_.operators[profile_.tasks.op[task]]};
  }

 private:
  const Profile& profile_;
  Column<Row> launches_, orphans_;
};

}  // namespace

Table cann_api_table(const Profile& profile) {
  const Calls& calls = profile.calls;
  const CallSelection selection = CallSelection::ending_after(calls, profile.session.start_ns);
  const uint64_t process = uint64_t{profile.pid} << 32;
  return make_table(
      "CANN_API", selection.size(), [selection](size_t index) -> Row { return selection[index]; },
      column("startNs", [&](Row row) { return calls.start_ns[row]; }),
      column("endNs", [&](Row row) { return calls.end_ns[row]; }),
      column("type", [&](Row row) { return calls.kind_of(row).level; }),
      column("globalTid", [&, process](Row row) { return process | calls.kind_of(row).thread; }),
      column(key_column("connectionId"), [](Row row) { return connection_id(row); }),
      column("name", [&](Row row) { return calls.kind_of(row).name; }));
}

Table task_table(const Profile& profile) {
  const Tasks& tasks = profile.tasks;
  Table table = make_table(
      "TASK", tasks.size(), [](size_t index) { return static_cast<Row>(index); },
      column("startNs", [&](Row row) { return tasks.start_ns[row]; }),
      column("endNs", [&](Row row) { return tasks.end_ns[row]; }),
      column("deviceId", [&](Row row) { return profile.device_of(row).id; }),
      column("connectionId", [&](Row row) { return connection_id(profile.call_of(row)); }),
      column("globalTaskId", [&](Row row) { return tasks.global_id[row]; }),
      column("globalPid", [&](Row) { return profile.pid; }),
      column("taskType", [&](Row row) { return profile.type_of(row); }),
      column("contextId", [&](Row row) { return tasks.context[row]; }),
      column("streamId", [&](Row row) { return tasks.stream[row]; }),
      column("taskId", [&](Row row) { return tasks.task[row]; }),
      column("modelId", [&](Row row) { return profile.model_of(row); }));
  table.indexes = {{"TaskIndex", {place_of("startNs", table), place_of("globalTaskId", table)}}};
  return table;
}

Table compute_task_table(const Profile& profile) {
  const auto rows = std::make_shared<OperatorRows>(
      profile, [](const OperatorRole& role) { return !role.schedules_collective; });
  return make_table(
      "COMPUTE_TASK_INFO", rows->size(), [rows](size_t index) { return rows->at(index); },
      column("name", [](OperatorRow row) { return row.op.name; }),
      column(key_column("globalTaskId"), [](OperatorRow row) { return row.global_id; }),
      column("blockNum", [](OperatorRow row) { return row.op.blocks; }),
      column("mixBlockNum", [](OperatorRow row) { return row.op.partner_blocks; }),
      column("taskType", [](OperatorRow row) { return row.op.core_type; }),
      column("opType", [](OperatorRow row) { return row.op.type; }),
      column("inputFormats", [](OperatorRow row) { return row.op.inputs.formats; }),
      column("inputDataTypes", [](OperatorRow row) { return row.op.inputs.data_types; }),
      column("inputShapes", [](OperatorRow row) { return row.op.inputs.shapes; }),
      column("outputFormats", [](OperatorRow row) { return row.op.outputs.formats; }),
      column("outputDataTypes", [](OperatorRow row) { return row.op.outputs.data_types; }),
      column("outputShapes", [](OperatorRow row) { return row.op.outputs.shapes; }),
      column("attrInfo", [](OperatorRow row) { return row.op.attributes; }),
      column("opState", [](OperatorRow row) { return row.op.state; }),
      column("hf32Eligible", [](OperatorRow row) { return row.op.allows_hf32; }),
      column("gridDim", [](OperatorRow row) { return row.op.grid_dim; }),
      column("blockDim", [](OperatorRow row) { return row.op.block_dim; }));
}

Table schedule_task_table(const Profile& profile) {
  const auto rows = std::make_shared<OperatorRows>(
      profile, [](const OperatorRole& role) { return role.schedules_collective; });
  return make_table(
      "COMMUNICATION_SCHEDULE_TASK_INFO", rows->size(),
      [rows](size_t index) { return rows->at(index); },
      column("name", [](OperatorRow row) { return row.op.name; }),
      column(key_column("globalTaskId"), [](OperatorRow row) { return row.global_id; }),
      column("taskType", [](OperatorRow row) { return row.op.core_type; }),
      column("opType", [](OperatorRow row) { return row.op.type; }));
}

Table task_pmu_table(const Profile& profile) {
  const Tasks& tasks = profile.tasks;
  const auto counted = std::make_shared<Column<Row>>(
      select_rows(0, tasks.size(), [&](Row row) { return tasks.counters[row] != kNoRow; }));
  return {"TASK_PMU_INFO",
          {{"globalTaskId"}, {"name"}, {"value", "NUMERIC"}},
          counted->size() * profile.metrics.size(),
          [&profile, counted](size_t index, RowBuilder out) {
            const Row row = (*counted)[index / profile.metrics.size()];
            const Metric& metric = profile.metrics[index % profile.metrics.size()];
            const double value = metric.evaluate(profile.sample_of(row, metric.core));
            // The database has its times in nanoseconds.
            out.add(profile.tasks.global_id[row], metric.name,
                    Real{metric.is_time() ? value * 1000 : value});
          }};
}

Table memcpy_table(const Profile& profile) {
  return {"MEMCPY_INFO",
          {{"globalTaskId", "NUMERIC"}, {"size", "NUMERIC"}, {"memcpyOperation", "NUMERIC"}},
          profile.copies.size(),
          [&profile](size_t row, RowBuilder out) {
            const Copy& copy = profile.copies[row];
            out.add(copy.launch, copy.bytes, copy.direction);
          }};
}

}  // namespace npuprof::inline exporting
