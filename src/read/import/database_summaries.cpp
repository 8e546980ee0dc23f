#include "read/import/database_summaries.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "read/import/kept_rows.h"

namespace npuprof::inline read {
namespace {

std::string text_of_id(std::string_view id) {
  return fmt::format("(SELECT value FROM STRING_IDS WHERE id = {})", id);
}

std::string in_window(const Trace& trace, std::string_view table) {
  if (!trace.window) return "1";
  return fmt::format("{0}.startNs >= {1} AND {0}.startNs < {2}", table, trace.window->start_ns,
                     trace.window->end_ns);
}

std::string on_devices(std::span<const Trace> traces, std::string_view table) {
  std::vector<std::string> conditions;
  for (const Trace& trace : traces) {
    conditions.push_back(
        fmt::format("{}.deviceId = {} AND {}", table, trace.device, in_window(trace, table)));
  }
  return fmt::format("({})", fmt::join(conditions, " OR "));
}

// SQL gives nanoseconds, and the column's heading says how they are shown.
Table with_times(Table table) {
  std::vector<Cell::Kind> kinds;
  for (const ColumnSpec& column : table.columns) {
    const std::string& name = column.name;
    kinds.push_back(name.ends_with("Start Time(us)") ? Cell::Kind::kInstant
                    : name.ends_with("(us)")         ? Cell::Kind::kDuration
                                                     : Cell::Kind::kMissing);
  }
  table.fill = [fill = std::move(table.fill), kinds](size_t row, RowBuilder out) {
    thread_local std::vector<Cell> cells;
    cells.resize(kinds.size());
    fill(row, RowBuilder(cells.data()));
    for (size_t column = 0; column < kinds.size(); ++column) {
      Cell cell = cells[column];
      if (kinds[column] != Cell::Kind::kMissing && cell.kind() == Cell::Kind::kReal) {
        cell = Real{cell.real().value / 1000};
      } else if (kinds[column] != Cell::Kind::kMissing && cell.kind() == Cell::Kind::kInteger) {
        cell = kinds[column] == Cell::Kind::kInstant ? Cell(Instant{cell.integer()})
                                                     : Cell(Duration{cell.integer()});
      }
      out.add(cell);
    }
  };
  return table;
}

Table table_of_query(const Database& database, const std::string& sql, std::string name) {
  Query query(database, sql);
  return with_times(keep_cells(query, std::move(name)));
}

struct SummaryColumn {
  std::string heading;
  std::string of_kernel, of_collective = "NULL";  // SQL.
};

// The database has a row for each counter of each kernel, and the summary a column for each
// counter.
std::vector<SummaryColumn> counter_columns(const Database& database, std::string& join) {
  constexpr size_t kMaxCounters = 256;
  std::vector<SummaryColumn> columns;
  if (!database.has("TASK_PMU_INFO")) return columns;
  std::string picks;
  Query names(database, fmt::format("SELECT name, {} FROM TASK_PMU_INFO GROUP BY name ORDER BY "
                                    "min(rowid) LIMIT {}",
                                    text_of_id("name"), kMaxCounters));
  while (names.next()) {
    std::string heading(names.text(1));
    if (heading.ends_with("_time")) heading += "(us)";
    absl::StrReplaceAll({{"aic_total_time", "aicore_time"}, {"aiv_total_time", "aiv_time"}},
                        &heading);
    // A time has to be a real, or it would be taken for a whole number of nanoseconds.
    picks += fmt::format(", max(iif(name = {}, value{}, NULL)) AS c{}", names.integer(0),
                         heading.ends_with("cycles") ? "" : " * 1.0", columns.size());
    columns.push_back({heading, fmt::format("counters.c{}", columns.size())});
  }
  join = fmt::format(
      "LEFT JOIN (SELECT globalTaskId{} FROM TASK_PMU_INFO GROUP BY 1) counters USING "
      "(globalTaskId)",
      picks);
  return columns;
}

std::vector<SummaryColumn> kernel_columns(const Database& database, std::span<const Trace> traces,
                                          bool is_of_framework) {
  const auto heading = [&](const char* of_framework, const char* of_msprof) {
    return is_of_framework ? of_framework : of_msprof;
  };
  const auto info = [&](std::initializer_list<const char*> names) -> std::string {
    for (const char* name : names) {
      if (database.has("COMPUTE_TASK_INFO", name)) return fmt::format("info.{}", name);
    }
    return "NULL";
  };
  const auto info_text = [&](const char* name) { return text_of_id(info({name})); };
  const bool names_device = database.has("COMMUNICATION_OP", "deviceId");
  return {{"Device_id", "task.deviceId",
           names_device ? "op.deviceId" : std::to_string(traces.front().device)},
          {"Model ID", "task.modelId"},
          {"Task ID", "task.taskId"},
          {"Stream ID", "task.streamId"},
          {heading("Name", "Op Name"), info_text("name"), text_of_id("op.opName")},
          {heading("Type", "OP Type"), info_text("opType"), text_of_id("op.opType")},
          {"OP State", info_text("opState")},
          {heading("Accelerator Core", "Task Type"), info_text("taskType"), "'COMMUNICATION'"},
          {heading("Start Time(us)", "Task Start Time(us)"), "task.startNs", "op.startNs"},
          {heading("Duration(us)", "Task Duration(us)"), "task.endNs - task.startNs",
           "op.endNs - op.startNs"},
          {"Block Num", info({"blockNum", "blockDim"})},
          {"Mix Block Num", info({"mixBlockNum", "mixBlockDim"})},
          {"HF32 Eligible", info_text("hf32Eligible")},
          {"Input Shapes", info_text("inputShapes")},
          {"Input Data Types", info_text("inputDataTypes")},
          {"Input Formats", info_text("inputFormats")},
          {"Output Shapes", info_text("outputShapes")},
          {"Output Data Types", info_text("outputDataTypes")},
          {"Output Formats", info_text("outputFormats")}};
}

std::string kernel_source(std::span<const Trace> traces, std::string_view join = "") {
  return fmt::format("TASK task JOIN COMPUTE_TASK_INFO info USING (globalTaskId) {} WHERE {}", join,
                     on_devices(traces, "task"));
}

}  // namespace

Table database_kernel_summary(const Database& database, std::span<const Trace> traces,
                              bool is_of_framework) {
  constexpr int kStartColumn = 9;  // Counted from 1, as in SQL.
  std::string name = is_of_framework ? "kernel_details" : "op_summary";
  if (!database.has("TASK") || !database.has("COMPUTE_TASK_INFO")) return {std::move(name)};
  std::string join;
  std::vector<SummaryColumn> columns = kernel_columns(database, traces, is_of_framework);
  std::ranges::move(counter_columns(database, join), std::back_inserter(columns));
  std::vector<std::string_view> of_kernels, of_collectives;
  for (const SummaryColumn& column : columns) {
    of_kernels.push_back(column.of_kernel);
    of_collectives.push_back(column.of_collective);
  }
  std::string sql =
      fmt::format("SELECT {} FROM {}", fmt::join(of_kernels, ", "), kernel_source(traces, join));
  if (database.has("COMMUNICATION_OP")) {
    sql += fmt::format(
        " UNION ALL SELECT {} FROM COMMUNICATION_OP op WHERE {}", fmt::join(of_collectives, ", "),
        database.has("COMMUNICATION_OP", "deviceId") ? on_devices(traces, "op")
                                                     : in_window(traces.front(), "op"));
  }
  Query query(database, fmt::format("{} ORDER BY 1, {}", sql, kStartColumn));
  Table table = keep_cells(query, std::move(name));
  // A counter's name comes from the file, so it never becomes a part of the query.
  for (size_t at = 0; at < columns.size(); ++at)
    table.columns[at].name = valid_utf8(columns[at].heading);
  return with_times(std::move(table));
}

Table database_op_statistic(const Database& database, std::span<const Trace> traces) {
  if (!database.has("TASK") || !database.has("COMPUTE_TASK_INFO")) return {"op_statistic"};
  const std::string sql = fmt::format(
      R"sql(SELECT device AS Device_id, {} AS "OP Type", {} AS "Core Type", count(*) AS Count,
              sum(ns) AS "Total Time(us)", min(ns) AS "Min Time(us)", avg(ns) AS "Avg Time(us)",
              max(ns) AS "Max Time(us)",
              100 * total(ns) / sum(total(ns)) OVER (PARTITION BY device) AS "Ratio(%)"
            FROM (SELECT deviceId AS device, opType AS type, info.taskType AS core,
                    endNs - startNs AS ns FROM {})
            GROUP BY device, type, core ORDER BY 1, 5 DESC)sql",
      text_of_id("type"), text_of_id("core"), kernel_source(traces));
  return table_of_query(database, sql, "op_statistic");
}

Table database_api_statistic(const Database& database, std::span<const Trace> traces) {
  if (!database.has("CANN_API") || !database.has("ENUM_API_TYPE")) return {"api_statistic"};
  const std::string sql = fmt::format(
      R"sql(SELECT 'host' AS Device_id, (SELECT name FROM ENUM_API_TYPE WHERE id = level) AS Level,
              {} AS "API Name", sum(ns) AS "Time(us)", count(*) AS Count, avg(ns) AS "Avg(us)",
              min(ns) AS "Min(us)", max(ns) AS "Max(us)",
              max(0.0, avg(1.0 * ns * ns) - avg(ns) * avg(ns)) / 1e6 AS Variance
            FROM (SELECT type AS level, name AS api, endNs - startNs AS ns
                  FROM CANN_API call WHERE {})
            GROUP BY level, api ORDER BY 2, 3)sql",
      text_of_id("api"), in_window(traces.front(), "call"));
  return table_of_query(database, sql, "api_statistic");
}

}  // namespace npuprof::inline read
