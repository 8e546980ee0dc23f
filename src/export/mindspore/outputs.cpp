#include "export/mindspore/outputs.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <array>

#include "base/timings.h"
#include "export/communication_database.h"
#include "export/framework/cann_database.h"
#include "export/framework/cann_tables.h"
#include "export/framework/cann_timeline.h"
#include "export/framework/files.h"
#include "export/mindspore/device_tables.h"
#include "export/mindspore/host_tables.h"
#include "export/mindspore/memory.h"
#include "export/mindspore/pipeline_summary.h"
#include "export/mindspore/timeline.h"
#include "write/indent.h"

namespace npuprof::mindspore {
namespace {

// Each summary's stem, with the key that selects it. Those of the catalogue are passed on as they
// are, unless `summary` makes them itself.
struct SummaryName {
  std::string_view stem, key = stem;
};
constexpr auto kSummaries =
    std::to_array<SummaryName>({{"kernel_details"},
                                {"operator_details"},
                                {"step_trace_time"},
                                {"operator_memory"},
                                {"memory_record"},
                                {"npu_module_mem"},
                                {"dataset"},
                                {"minddata_pipeline_raw", "minddata_pipeline"},
                                {"data_preprocess", "aicpu"},
                                {"api_statistic"},
                                {"op_statistic"},
                                {"l2_cache"},
                                {"static_op_mem"},
                                {"hbm"},
                                {"nic"},
                                {"roce"},
                                {"pcie"},
                                {"hccs"}});

using WriteFile = std::function<void(OutputFile&)>;

// It must not outlive what was recorded.
class Outputs {
 public:
  explicit Outputs(const Recorded& recorded)
      : recorded_(recorded), profile_(recorded.profile), settings_(recorded.settings) {}

  Table summary(std::string_view name) const {
    Table none{std::string(name)};
    const bool needs_kernels = name == "kernel_details" || name == "step_trace_time";
    const bool needs_memory = name == "memory_record" || name == "npu_module_mem";
    if ((needs_kernels && settings_.records_only_marks) ||
        (needs_memory && !settings_.records_memory.value_or(true))) {
      return none;
    }
    if (name == "kernel_details") return kernel_details_table(recorded_);
    if (name == "step_trace_time") return step_trace_time_table(recorded_);
    if (name == "operator_details") return operator_details_table(recorded_.shapes);
    if (name == "operator_memory") return operator_memory_table(recorded_.pool);
    if (name == "memory_record")
      return memory_record_table(recorded_.pool, profile_, settings_.rank);
    if (name == "dataset") return dataset_table(recorded_.host);
    if (name == "minddata_pipeline_raw")
      return recorded_.pipeline.pipeline ? pipeline_table(*recorded_.pipeline.pipeline) : none;
    return cann_summary(profile_, name == "data_preprocess" ? "aicpu" : name, std::string(name));
  }

  Published write(const FrameworkExport& request, OutputSet& outputs, Progress& progress) const {
    std::optional<TimedPass> preparing("prepare the tables");
    const auto wants_json = [&](std::string_view key) {
      return request.timeline && request.wants(key);
    };
    const bool wants_transits =
        (request.timeline || request.database) &&
        (request.wants("communication") || request.wants("communication_matrix"));
    std::optional<Transits> transits;
    std::vector<Table> summaries;
    std::vector<Table> database;
    FrameworkFiles files(request, outputs, progress);
    tbb::parallel_invoke([&] { add_timelines(request, files); },
                         [&] { transits.emplace(wants_transits ? profile_ : nullptr); },
                         [&] { summaries = wanted_summaries(request); },
                         [&] {
                           if (request.database && profile_ != nullptr)
                             database = cann_database(*profile_, request);
                         });

    const StepCommunication communication =
        sort_communication(*transits, settings_, recorded_.steps);
    const auto add_document = [&](const std::string& key, auto writer) {
      if (!wants_json(key)) return;
      const WriteFile job = [&, writer](OutputFile& file) {
        (communication.*writer)(file, request.pretty);
      };
      files.add_file(key + ".json", transits->entries().empty() ? nullptr : job);
    };
    add_document("communication", &StepCommunication::write_times);
    add_document("communication_matrix", &StepCommunication::write_matrix);
    if (request.database && wants_transits) {
      const WriteFile job = [&](OutputFile& file) {
        write_communication_database(*profile_, file, progress);
      };
      files.add_file("communication_analyzer.db", transits->entries().empty() ? nullptr : job);
    }
    if (request.database && (!database.empty() || request.only.empty())) {
      files.add_database(fmt::format("ascend_mindspore_profiler_{}.db", settings_.rank),
                         std::move(database));
    }
    if (request.wants("minddata_pipeline")) add_pipeline_summary(request, files);
    for (Table& table : summaries) files.add_summary(std::move(table));
    preparing.reset();
    return outputs.publish();
  }

 private:
  std::vector<Table> wanted_summaries(const FrameworkExport& request) const {
    std::vector<std::string_view> stems;
    for (const auto& [stem, key] : kSummaries) {
      if (request.summaries && request.wants(key)) stems.push_back(stem);
    }
    std::vector<Table> tables(stems.size());
    tbb::parallel_for(size_t{0}, stems.size(), [&](size_t index) {
      tables[index] = summary(stems[index]);
      if (settings_.is_level0 && request.names == ColumnNames::kCann8) {
        // At level 0 MindSpore drops this column, but knows it only by its old name.
        tables[index] = without_column(std::move(tables[index]), "Mix Block Num");
      }
      if (stems[index].starts_with("minddata"))
        tables[index].name += fmt::format("_{}", settings_.pipeline_number);
    });
    return tables;
  }

  void add_timelines(const FrameworkExport& request, FrameworkFiles& files) const {
    const bool is_whole = wants_whole_timeline(request);
    if (request.timeline) {
      std::vector<Layer> layers = json_timeline(recorded_, request);
      if (is_whole || !layers.empty()) files.add_timeline(std::move(layers));
    }
    if (request.perfetto) {
      std::vector<Layer> layers = perfetto_timeline(recorded_, request);
      if (is_whole || !layers.empty()) files.add_perfetto(std::move(layers));
    }
  }

  void add_pipeline_summary(const FrameworkExport& request, FrameworkFiles& files) const {
    const auto add = [&](std::string_view extension, const std::string& text) {
      const WriteFile job = [text](OutputFile& file) { file.append(text); };
      files.add_file(
          fmt::format("minddata_pipeline_summary_{}.{}", settings_.pipeline_number, extension),
          text.empty() ? nullptr : job);
    };
    const PipelineData& data = recorded_.pipeline;
    std::optional<PipelineSummary> summary;
    if (data.pipeline && data.batches)
      summary.emplace(*data.pipeline, data.cpu_percent, *data.batches);
    const std::string json = summary ? summary->json() : "";
    if (request.timeline)
      add("json", request.pretty ? std::string(JsonIndenter().add(json)) : json);
    if (request.summaries) add("csv", summary ? summary->csv() : "");
  }

  const Recorded& recorded_;
  const Profile* profile_;
  const Settings& settings_;
};

}  // namespace

std::vector<std::string> summary_names() {
  std::vector<std::string> names;
  names.reserve(kSummaries.size());
  for (const SummaryName& name : kSummaries) names.emplace_back(name.stem);
  return names;
}

Table summary(const Recorded& recorded, std::string_view name) {
  return Outputs(recorded).summary(name);
}

Published write(const Recorded& recorded, const FrameworkExport& request, OutputSet& outputs,
                Progress& progress) {
  return Outputs(recorded).write(request, outputs, progress);
}

}  // namespace npuprof::mindspore
