#include <memory>

#include "analysis/call_selection.h"
#include "analysis/kernels.h"
#include "tables/database.h"

namespace npuprof {
namespace {

// Gives each operator that passes `is_wanted` a row, by global task id. Launches are listed
// whether they ran or not; after them come kernels whose launch was lost.
template <class IsWanted, class Fill>
void append_operators(const Profile& profile, IsWanted is_wanted, Fill fill, Table& table) {
  const std::vector<OperatorRole> roles = operator_roles(profile);
  const auto wants = [&](Row op) { return op != kNoRow && is_wanted(roles[op]); };
  const Column<Row>& launched = profile.launches.op;
  const auto launches = std::make_shared<Column<Row>>(
      select_rows(0, launched.size(), [&](Row row) { return wants(launched[row]); }));
  append_rows(table, launches->size(), [&, launches, fill](size_t index, RowBuilder out) {
    fill((*launches)[index], profile.operators[launched[(*launches)[index]]], out);
  });

  const Tasks& tasks = profile.tasks;
  auto next_id = static_cast<Row>(launched.size());
  const auto orphans = std::make_shared<Column<Row>>(select_rows(0, tasks.size(), [&](Row row) {
    if (tasks.global_id[row] < next_id) return false;
    next_id = tasks.global_id[row] + 1;
    return wants(tasks.op[row]);
  }));
  append_rows(table, orphans->size(), [&, orphans, fill](size_t index, RowBuilder out) {
    const Row row = (*orphans)[index];
    fill(tasks.global_id[row], profile.operators[tasks.op[row]], out);
  });
}

}  // namespace

Table cann_api_table(const Profile& profile) {
  const Calls& calls = profile.calls;
  const CallSelection selection = CallSelection::ending_after(calls, profile.session.start_ns);
  return {"CANN_API",
          {{"startNs"}, {"endNs"}, {"type"}, {"globalTid"}, key_column("connectionId"), {"name"}},
          selection.size(),
          [&calls, selection, process = uint64_t{profile.pid} << 32](size_t index, RowBuilder out) {
            const Row row = selection[index];
            const CallKind& kind = calls.kind_of(row);
            out.add(calls.start_ns[row], calls.end_ns[row], kind.level, process | kind.thread,
                    connection_id(row), kind.name);
          }};
}

Table task_table(const Profile& profile) {
  const Tasks& tasks = profile.tasks;
  return {"TASK",
          {{"startNs"},
           {"endNs"},
           {"deviceId"},
           {"connectionId"},
           {"globalTaskId"},
           {"globalPid"},
           {"taskType"},
           {"contextId"},
           {"streamId"},
           {"taskId"},
           {"modelId"}},
          tasks.size(),
          [&profile, &tasks](size_t index, RowBuilder out) {
            const auto row = static_cast<Row>(index);
            out.add(tasks.start_ns[row], tasks.end_ns[row], profile.device_of(row).id,
                    connection_id(profile.call_of(row)), tasks.global_id[row], profile.pid,
                    profile.type_of(row), tasks.context[row], tasks.stream[row], tasks.task[row],
                    profile.model_of(row));
          },
          {{"TaskIndex", {0, 4}}}};
}

Table compute_task_table(const Profile& profile) {
  Table table{"COMPUTE_TASK_INFO", {{"name"}, key_column("globalTaskId")}};
  for (const char* name :
       {"blockNum", "mixBlockNum", "taskType", "opType", "inputFormats", "inputDataTypes",
        "inputShapes", "outputFormats", "outputDataTypes", "outputShapes", "attrInfo", "opState",
        "hf32Eligible", "gridDim", "blockDim"}) {
    table.columns.push_back({name});
  }
  append_operators(
      profile, [](const OperatorRole& role) { return !role.schedules_collective; },
      [](Row id, const Operator& op, RowBuilder out) {
        out.add(op.name, id, op.blocks, op.partner_blocks, op.core_type, op.type, op.inputs.formats,
                op.inputs.data_types, op.inputs.shapes, op.outputs.formats, op.outputs.data_types,
                op.outputs.shapes, op.attributes, op.state, op.allows_hf32, op.grid_dim,
                op.block_dim);
      },
      table);
  return table;
}

Table schedule_task_table(const Profile& profile) {
  Table table{"COMMUNICATION_SCHEDULE_TASK_INFO",
              {{"name"}, key_column("globalTaskId"), {"taskType"}, {"opType"}}};
  append_operators(
      profile, [](const OperatorRole& role) { return role.schedules_collective; },
      [](Row id, const Operator& op, RowBuilder out) {
        out.add(op.name, id, op.core_type, op.type);
      },
      table);
  return table;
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

}  // namespace npuprof
