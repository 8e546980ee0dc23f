#include <algorithm>
#include <map>
#include <memory>

#include "export/tables/columns.h"
#include "export/tables/samples/forms.h"
#include "export/tables/summaries.h"
#include "model/phase_rows.h"

namespace npuprof::inline exporting {
namespace {

// A task with subtasks is listed once, as its first subtask.
bool is_listed(const Profile& profile, Row row) {
  const uint8_t family = profile.tasks.family[row];
  if ((family & Tasks::kHasSeveralRows) == 0) return true;
  if (profile.dialect.summary.omits_graph_subtasks && (family & Tasks::kHasLaterSubtasks) != 0) {
    return false;
  }
  return (family & Tasks::kHasFirstSubtask) == 0 || profile.tasks.context[row] == 0;
}

// The rows of the 310's table for the copies that the firmware makes, without their shares.
std::vector<std::vector<Cell>> sum_up_copies(const Profile& profile) {
  struct Runs {
    Statistics running;
    double waiting_ns = 0;
  };
  const auto& chosen = profile.dialect.timeline.chosen;
  const Interval window = chosen ? chosen->window : Interval{INT64_MIN, INT64_MAX};
  const auto micros = [](double ns) { return Real{ns / 1e3}; };
  std::vector<std::vector<Cell>> rows;
  for (const auto& from : find_samples<FirmwareCopy>(profile)) {
    std::map<std::pair<uint16_t, uint16_t>, Runs> by_task;
    for (const FirmwareCopy& copy : from.rows()) {
      if (copy.time_ns < window.start_ns || copy.time_ns >= window.end_ns) continue;
      Runs& runs = by_task[{copy.stream, copy.task}];
      runs.running.add(static_cast<double>(copy.duration_ns));
      runs.waiting_ns += static_cast<double>(copy.time_ns - copy.received_ns);
    }
    for (const auto& [ids, runs] : by_task) {
      const Statistics& running = runs.running;
      rows.push_back({from.device->id, Cell(), micros(running.sum), running.count,
                      micros(running.mean()), micros(running.least), micros(running.most),
                      micros(runs.waiting_ns), micros(running.sum), Text("N/A"), Text("other"),
                      Text("MemcpyAsync"), ids.second, Text("N/A"), ids.first});
    }
  }
  return rows;
}

// The copies follow the tasks, and count towards the time of which each row gives its share.
Table with_summed_copies(const Profile& profile, Table tasks) {
  enum Place : uint8_t { kDevice, kShare, kTime };
  const auto copies = sum_up_copies(profile);
  if (copies.empty()) return tasks;
  std::vector rows(tasks.rows, std::vector<Cell>(tasks.columns.size()));
  const auto texts = std::make_shared<StringPool>();
  for (size_t row = 0; row < tasks.rows; ++row) {
    fill_row(tasks, row, rows[row].data());
    for (Cell& cell : rows[row]) {
      if (cell.kind() == Cell::Kind::kText) cell = (*texts)[texts->intern(cell.text().view())];
    }
  }
  rows.insert(rows.end(), copies.begin(), copies.end());
  std::map<int64_t, double> totals;
  for (const auto& row : rows) totals[row[kDevice].integer()] += row[kTime].real().value;
  for (auto& row : rows) {
    row[kShare] = Real{ratio(row[kTime].real().value, totals[row[kDevice].integer()]) * 100};
  }
  Table table = table_of_rows(std::move(tasks.name), std::move(tasks.columns), std::move(rows));
  table.fill = [fill = std::move(table.fill), texts](size_t row, RowBuilder out) {
    fill(row, out);
  };
  return table;
}

}  // namespace

Table task_time_table(const Profile& profile) {
  if (profile.dialect.summary.groups_task_times) {
    return with_summed_copies(profile, task_statistics_table(profile));
  }
  const Tasks& tasks = profile.tasks;
  const auto rows = std::make_shared<Column<Row>>(
      select_rows(0, tasks.size(), [&](Row row) { return is_listed(profile, row); }));
  if (profile.devices.size() > 1 && !profile.dialect.summary.orders_tasks_by_device) {
    std::stable_sort(rows->begin(), rows->end(),
                     [&](Row a, Row b) { return tasks.start_ns[a] < tasks.start_ns[b]; });
  }
  const StringPool& text = profile.strings;
  return make_table(
      "task_time", rows->size(), [rows](size_t index) { return (*rows)[index]; },
      column("Device_id", [&](Row row) { return profile.device_of(row).id; }),
      column("kernel_name",
             [&](Row row) {
               return text[profile.from_launch(row, profile.launches.kernel_name,
                                               StringId::kNotAvailable)];
             }),
      column("kernel_type", [&](Row row) { return text[profile.kernel_type_of(row)]; }),
      column("stream_id", [&](Row row) { return tasks.stream[row]; }),
      column("task_id", [&](Row row) { return tasks.task[row]; }),
      column("task_time(us)", [&](Row row) { return Duration{tasks.duration_ns(row)}; }),
      column("task_start(us)",
             [&](Row row) {
               return summary_time(profile, profile.device_of(row), tasks.start_ns[row]);
             }),
      column("task_stop(us)", [&](Row row) {
        return summary_time(profile, profile.device_of(row), tasks.end_ns[row]);
      }));
}

Table subtask_table(const Profile& profile) {
  const Tasks& tasks = profile.tasks;
  const auto rows = std::make_shared<Column<Row>>(
      select_rows(0, tasks.size(), [&](Row row) { return tasks.context[row] != kNoContext; }));
  return {"ffts_sub_task_time",
          summary_columns({"Op Name", "Subtask Type", "Stream ID", "Task ID", "Subtask ID",
                           "Subtask Start Time(us)", "Subtask Duration(us)"}),
          rows->size(), [&profile, &tasks, rows](size_t index, RowBuilder out) {
            const Row row = (*rows)[index];
            const Device& device = profile.device_of(row);
            out.add(device.id, operator_name(profile, tasks.op[row]),
                    profile.strings[tasks.device_type[row]], tasks.stream[row], tasks.task[row],
                    tasks.context[row], summary_time(profile, device, tasks.start_ns[row]),
                    Duration{tasks.duration_ns(row)});
          }};
}

}  // namespace npuprof::inline exporting
