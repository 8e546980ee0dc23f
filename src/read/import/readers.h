// Each function reads one kind of exported file. They throw an InputError with the cause alone, and
// keep what they had read by then.
#pragma once

#include <filesystem>

#include "model/rank_analysis.h"
#include "model/trace/builder.h"
#include "read/import/database.h"
#include "read/import/export_files.h"
#include "read/import/rows.h"

namespace npuprof::inline read {

// Reads kernel_details or op_summary.
void read_kernel_summary(Rows& rows, TraceBuilder& builder);

// Reads only the steps from kernel_details or op_summary.
void read_kernel_steps(Rows& rows, TraceBuilder& builder);
// Reads msprof's step_trace.csv.
void read_iterations(Rows& rows, TraceBuilder& builder);

// Chrome's trace format, from msprof, a framework, or PyTorch on a GPU. If the builder has kernels
// or collectives already, it only links them.
enum class TimelineEvents : uint8_t { kAll, kOfFramework };
void read_timeline(const ExportFiles::Paths& slices, TraceBuilder& builder, TimelineEvents wanted);

// Reads msprof's database, or a framework's.
void read_database(const Database& database, const RankAnalysis& analysis, TraceBuilder& builder);
// Offers the database's memory tables, under the stems and headings of the CSV files.
TableFinder memory_tables(const Database& database);

// Asks `find` for memory_record, operator_memory, npu_module_mem and npu_mem.
MemoryUse read_memory(const TableFinder& find, const Trace& trace);

// Reads step_trace_time.csv, or the table StepTraceTime.
void read_step_times(Rows& rows, RankAnalysis& analysis);
// Asks `find` for CommAnalyzerTime, CommAnalyzerBandwidth and CommAnalyzerMatrix.
void read_communication_tables(const TableFinder& find, RankAnalysis& analysis);
// Reads communication.json or communication_matrix.json.
void read_communication_json(const std::filesystem::path& file, RankAnalysis& analysis);

// msprof's files have a link's figures for each collective, where a framework's have their sums.
void add_link_totals(RankAnalysis& analysis);
// Narrows the analysis to a narrowed trace. Sums stay only for the trace's whole steps.
void keep_records_of(const Trace& trace, RankAnalysis& analysis);
// Computes step records from the trace, for when the vendor has recorded none.
void add_step_records(const Trace& trace, RankAnalysis& analysis);
// Gives collectives their groups. A trace without any work gets its steps and collectives.
void complete_from_analysis(const RankAnalysis& analysis, Trace& trace);

}  // namespace npuprof::inline read
