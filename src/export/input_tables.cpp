#include "export/input_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/say.h"
#include "model/trace/selection.h"
#include "read/import/csv.h"
#include "read/import/database_summaries.h"
#include "read/import/kept_rows.h"
#include "read/import/readers.h"
#include "read/import/table_scan.h"

namespace npuprof::inline exporting {
namespace {

namespace fs = std::filesystem;

// Readers give only the cause of a fault.
std::function<Table()> naming(const fs::path& file, std::function<Table()> make) {
  return [file, make = std::move(make)] {
    try {
      return make();
    } catch (const InputError& error) {
      throw InputError(say("{}: {}", file.native(), error.message()));
    }
  };
}

bool has_moments(const ExportFiles::Paths& slices) {
  try {
    return moment_column(*open_csv(slices)) != Rows::kNoColumn;
  } catch (const InputError&) {
    return true;  // Making its table reports that.
  }
}

// A timeline has no more of a kernel than this.
Table kernels_of_timeline(std::span<const Trace> traces, bool is_of_framework) {
  Table table{is_of_framework ? "kernel_details" : "op_summary", {{"Device_id"}, {"Stream ID"}}};
  for (const auto& [of_framework, of_msprof] : {std::pair("Name", "Op Name"),
                                                {"Type", "OP Type"},
                                                {"Accelerator Core", "Task Type"},
                                                {"Start Time(us)", "Task Start Time(us)"},
                                                {"Duration(us)", "Task Duration(us)"}}) {
    table.columns.push_back({is_of_framework ? of_framework : of_msprof});
  }
  for (const Trace& trace : traces) {
    append_rows(table, trace.kernels.size(), [&trace](size_t row, RowBuilder out) {
      const Work& kernel = trace.kernels[row];
      const KernelKind& kind = trace.kind_of(kernel);
      out.add(trace.device, kernel.stream, trace.strings[kind.name], trace.strings[kind.type],
              trace.strings[kind.core], Instant{kernel.start_ns}, Duration{kernel.duration_ns()});
    });
    append_rows(table, trace.collectives.size(), [&trace](size_t row, RowBuilder out) {
      const CollectiveRun& run = trace.collectives[row];
      out.add(trace.device, Cell(), trace.strings[run.name], trace.strings[run.type],
              Text("COMMUNICATION"), Instant{run.start_ns}, Duration{run.duration_ns()});
    });
  }
  return table;
}

Table step_times(std::span<const Trace> traces) {
  const auto analysis = std::make_shared<RankAnalysis>();
  for (const Trace& trace : traces) add_step_records(trace, *analysis);
  Table table{
      "step_trace_time", {}, analysis->steps.size(), [analysis](size_t row, RowBuilder out) {
        const StepRecord& step = analysis->steps[row];
        out.add(step.device, analysis->strings[step.step]);
        for (const double us : step.us) out.add(Real{us});
      }};
  for (const char* heading : {"Device_id", "Step", "Computing", "Communication(Not Overlapped)",
                              "Overlapped", "Communication", "Free", "Stage", "Bubble",
                              "Communication(Not Overlapped and Exclude Receive)", "Preparing"}) {
    table.columns.push_back({heading});
  }
  return table;
}

}  // namespace

std::span<const Trace> InputTables::traces() {
  if (!traces_) traces_ = input_.traces(Detail::kDevice);
  return *traces_;
}

void InputTables::add_files(std::vector<NamedTable>& tables) {
  for (const auto& summary : input_.input().exported.summaries) {
    if (input_.narrows_export() && !has_moments(summary.second)) continue;
    const auto make = [this, &summary] {
      const auto window = input_.narrows_export() ? common_window(traces()) : std::nullopt;
      return naming(summary.second.front(),
                    [&] { return keep_rows(*open_csv(summary.second), summary.first, window); })();
    };
    tables.push_back({summary.first, make});
  }
}

void InputTables::add_derived(std::vector<NamedTable>& tables) {
  const ExportFiles& files = input_.input().exported;
  const auto add = [&](std::string name, std::function<Table()> make) {
    if (std::ranges::count(tables, name, &NamedTable::name) > 0) return;
    tables.push_back({std::move(name), std::move(make)});
  };
  const auto of_database = [this, &files](auto make) {
    return [this, &files, make] {
      const std::span<const Trace> all = traces();
      return naming(files.database, [&] { return make(Database(files.database), all); })();
    };
  };
  const bool is_of_framework = files.is_of_framework();
  const char* kernels = is_of_framework ? "kernel_details" : "op_summary";
  if (!files.database.empty()) {
    add(kernels, of_database([is_of_framework](const Database& database, auto all) {
          return database_kernel_summary(database, all, is_of_framework);
        }));
    add("op_statistic", of_database(database_op_statistic));
    add("api_statistic", of_database(database_api_statistic));
  } else if (files.has_events() && files.kernel_summary() == nullptr) {
    add(kernels,
        [this, is_of_framework] { return kernels_of_timeline(traces(), is_of_framework); });
  }
  if (is_of_framework) add("step_trace_time", [this] { return step_times(traces()); });
}

std::vector<NamedTable> InputTables::summaries() {
  if (input_.recording() != nullptr) return list_tables(*input_.recording());
  std::vector<NamedTable> tables;
  add_files(tables);
  add_derived(tables);
  return tables;
}

std::vector<NamedTable> InputTables::database_tables() const {
  std::vector<NamedTable> tables;
  const ExportFiles& files = input_.input().exported;
  for (const fs::path& file : {files.database, files.analysis_database}) {
    if (file.empty() || input_.narrows_export()) continue;
    try {
      const auto database = std::make_shared<Database>(file);
      Query names(*database, "SELECT name FROM file.sqlite_schema WHERE type = 'table'");
      while (names.next()) {
        const std::string name(names.text(0));
        tables.push_back({name, naming(file, [database, name] {
                            TableScan rows(*database, name);
                            return keep_cells(rows, name);
                          })});
      }
    } catch (const InputError&) {
      // Reading its events reports that, and the text files may still be whole.
    }
  }
  return tables;
}

}  // namespace npuprof::inline exporting
