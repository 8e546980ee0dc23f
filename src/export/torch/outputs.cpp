#include "export/torch/outputs.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <array>
#include <mutex>

#include "base/timings.h"
#include "export/framework/cann_tables.h"
#include "export/framework/cann_timeline.h"
#include "export/framework/files.h"
#include "export/framework/step_times.h"
#include "export/torch/analysis_database.h"
#include "export/torch/api_tables.h"
#include "export/torch/memory_tables.h"
#include "export/torch/operator_tables.h"
#include "export/torch/timeline.h"

namespace npuprof::torch {
namespace {

struct Summary {
  std::string_view name;
  std::string_view key;  // The catalogue's, where it comes from there.
  Level least_level = Level::kNone;
  bool Settings::*needs = nullptr;
};

constexpr auto kSummaries = std::to_array<Summary>({
    {"kernel_details", "op_summary", Level::k0},
    {"operator_details"},
    {"step_trace_time", "", Level::k0},
    {"operator_memory"},
    {"memory_record"},
    {"npu_module_mem", "", Level::k0},
    {"task_time", "task_time", Level::k0},
    {"op_statistic", "op_statistic", Level::k1},
    {"api_statistic", "api_statistic", Level::k1},
    {"data_preprocess", "aicpu", Level::k2},
    {"l2_cache", "l2_cache", Level::kNone, &Settings::has_l2_cache},
    {"soc_pmu", "soc_pmu", Level::kNone, &Settings::has_l2_cache},
    {"nic", "nic", Level::kNone, &Settings::has_network},
    {"roce", "roce", Level::kNone, &Settings::has_network},
    {"pcie", "pcie", Level::kNone, &Settings::has_interconnect},
    {"hccs", "hccs", Level::kNone, &Settings::has_interconnect},
});

// It must not outlive what was recorded.
class Outputs {
 public:
  explicit Outputs(const Recorded& recorded)
      : recorded_(recorded), profile_(recorded.profile), settings_(recorded.settings) {}

  Table summary(std::string_view name) const {
    for (const Summary& each : kSummaries) {
      if (each.name != name) continue;
      Table table = make_summary(each);
      if (settings_.level < each.least_level || (each.needs != nullptr && !(settings_.*each.needs)))
        table.rows = 0;
      return table;
    }
    return {std::string(name)};
  }

  Published write(const FrameworkExport& request, OutputSet& outputs, Progress& progress) const {
    std::optional<TimedPass> preparing("prepare the tables");
    std::vector<Layer> timeline;
    std::vector<Table> database;
    std::vector<Table> analysis;
    std::vector<Table> summaries;
    std::optional<Transits> transits;
    const bool has_analysis = profile_ != nullptr && settings_.level != Level::kNone;
    const bool wants_analysis = request.database && request.only.empty();
    const bool wants_times = request.timeline && request.wants("communication");
    const bool wants_matrix = request.timeline && request.wants("communication_matrix");
    tbb::parallel_invoke(
        [&] {
          if (request.database) database = main_tables(request);
        },
        [&] {
          if (request.summaries) summaries = wanted_summaries(request);
        },
        [&] {
          if (request.timeline) timeline = json_timeline(recorded_, request);
          transits.emplace(
              has_analysis && (wants_analysis || wants_times || wants_matrix) ? profile_ : nullptr);
          if (wants_analysis && has_analysis) analysis = analysis_tables(recorded_, *transits);
        });

    FrameworkFiles files(request, outputs, progress);
    if (!timeline.empty() || (request.timeline && wants_whole_timeline(request)))
      files.add_timeline(std::move(timeline));
    if (request.perfetto) files.add_perfetto(perfetto_timeline(recorded_, request));
    if (!database.empty()) {
      const std::string rank = settings_.rank < 0 ? "" : "_" + std::to_string(settings_.rank);
      files.add_database("ascend_pytorch_profiler" + rank + ".db", std::move(database));
    }
    if (wants_analysis) files.add_database("analysis.db", std::move(analysis));
    const StepCommunication communication(*transits, steps_or_whole(recorded_),
                                          communication_rules());
    const auto add_document = [&](const char* name, std::function<void(OutputFile&)> fill) {
      files.add_file(name, transits->entries().empty() ? nullptr : std::move(fill));
    };
    if (wants_times) {
      add_document("communication.json",
                   [&](OutputFile& file) { communication.write_times(file); });
    }
    if (wants_matrix) {
      add_document("communication_matrix.json",
                   [&](OutputFile& file) { communication.write_matrix(file); });
    }
    if (request.stacks) {
      files.add_file("stacks_cpu.log", folded_stacks(recorded_, Processor::kCpu));
      files.add_file("stacks_npu.log", folded_stacks(recorded_, Processor::kNpu));
    }
    for (Table& table : summaries) files.add_summary(std::move(table));
    // Tools wait for this file.
    if (request.only.empty() && (request.database || (request.summaries && request.timeline))) {
      files.add_file("analyse.done", [](OutputFile& /*file*/) {});
    }
    preparing.reset();
    return outputs.publish();
  }

 private:
  // Its only parallel work is an isolated sort, so no thread that waits here can be the one at
  // work.
  const SharedBlocks& blocks() const {
    std::call_once(has_blocks_,
                   [&] { blocks_ = std::make_shared<Column<Block>>(follow_blocks(recorded_)); });
    return blocks_;
  }

  Table make_summary(const Summary& summary) const {
    const std::string_view name = summary.name;
    if (name == "kernel_details") return kernel_details_table(recorded_);
    if (name == "operator_details") return operator_details_table(recorded_);
    if (name == "step_trace_time")
      return step_time_table(split_steps_as_torch(profile_, steps_or_whole(recorded_)));
    if (name == "operator_memory") return operator_memory_summary(recorded_, blocks());
    if (name == "memory_record") return memory_record_summary(recorded_);
    if (name == "npu_module_mem") return module_memory_summary(recorded_);
    return cann_summary(profile_, summary.key, std::string(name));
  }

  std::vector<Table> wanted_summaries(const FrameworkExport& request) const {
    std::vector<Table> tables;
    for (const Summary& each : kSummaries) {
      if (request.wants(each.name) || request.wants(each.key))
        tables.push_back({std::string(each.name)});
    }
    tbb::parallel_for(size_t{0}, tables.size(),
                      [&](size_t index) { tables[index] = summary(tables[index].name); });
    return tables;
  }

  std::vector<Table> main_tables(const FrameworkExport& request) const {
    std::vector<Table> tables;
    if (profile_ != nullptr) tables = cann_database(*profile_, request);
    if (!request.only.empty() && tables.empty()) return tables;
    if (profile_ == nullptr) {
      tables.push_back(table_of_rows("HOST_INFO", columns_named({"hostUid", "hostName"}, "TEXT"),
                                     {{Text("N/A"), Text("N/A")}}));
    }
    set_rank(tables, profile_, settings_.rank);
    extend_database(tables, metadata_table(recorded_.metadata));
    if (!request.only.empty()) return tables;
    extend_database(tables, framework_strings(recorded_.trace.words));
    for (Table& table : api_tables(recorded_)) extend_database(tables, std::move(table));
    extend_database(tables, memory_record_table(recorded_));
    extend_database(tables, operator_memory_table(recorded_, blocks()));
    return tables;
  }

  const Recorded& recorded_;
  const Profile* profile_;
  const Settings& settings_;
  mutable std::once_flag has_blocks_;
  mutable SharedBlocks blocks_;
};

}  // namespace

std::vector<std::string> summary_names() {
  std::vector<std::string> names;
  names.reserve(kSummaries.size());
  for (const Summary& each : kSummaries) names.emplace_back(each.name);
  return names;
}

Table summary(const Recorded& recorded, std::string_view name) {
  return Outputs(recorded).summary(name);
}

Published write(const Recorded& recorded, const FrameworkExport& request, OutputSet& outputs,
                Progress& progress) {
  return Outputs(recorded).write(request, outputs, progress);
}

}  // namespace npuprof::torch
