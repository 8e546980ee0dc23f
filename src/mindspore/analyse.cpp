#include "mindspore/analyse.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <array>

#include "base/error.h"
#include "export/communication_database.h"
#include "format/mindspore_records.h"
#include "framework/cann_database.h"
#include "framework/cann_tables.h"
#include "framework/cann_timeline.h"
#include "framework/files.h"
#include "mindspore/device_tables.h"
#include "mindspore/host_tables.h"
#include "mindspore/memory.h"
#include "mindspore/pipeline_files.h"
#include "mindspore/steps.h"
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

class MindSporeAnalyser final : public Analyser {
 public:
  explicit MindSporeAnalyser(const AnalyserInput& input)
      : profile_(input.profile), settings_(read_settings(input)) {
    std::array<DataFolder, 2> folders = {DataFolder(input.folder.path),
                                         DataFolder(input.folder.path)};
    tbb::parallel_invoke([&] { read_timeline(input, folders[0]); },
                         [&] { read_the_rest(folders[1]); });
    tell_what_is_missing(input, folders[0]);
    for (const DataFolder& folder : folders) {
      const Health& found = folder.health;
      input.health.sources.insert(input.health.sources.end(), found.sources.begin(),
                                  found.sources.end());
      input.health.findings.insert(input.health.findings.end(), found.findings.begin(),
                                   found.findings.end());
    }
  }

  bool is_empty() const {
    return profile_ == nullptr && host_.ranges.empty() && host_.cpu_operators.empty() &&
           pool_.blocks.empty() && pool_.samples.empty() && shapes_.calls.empty() &&
           !pipeline_.pipeline;
  }

  std::vector<std::string> summary_names() const override {
    std::vector<std::string> names;
    names.reserve(kSummaries.size());
    for (const SummaryName& name : kSummaries) names.emplace_back(name.stem);
    return names;
  }

  Table summary(std::string_view name) const override {
    Table none{std::string(name)};
    const bool needs_kernels = name == "kernel_details" || name == "step_trace_time";
    const bool needs_memory = name == "memory_record" || name == "npu_module_mem";
    if ((needs_kernels && settings_.records_only_marks) ||
        (needs_memory && !settings_.records_memory.value_or(true))) {
      return none;
    }
    if (name == "kernel_details")
      return kernel_details_table(profile_, settings_, host_, *timeline_, steps_);
    if (name == "step_trace_time") return step_trace_time_table(host_, *timeline_, steps_);
    if (name == "operator_details") return operator_details_table(shapes_);
    if (name == "operator_memory") return operator_memory_table(pool_);
    if (name == "memory_record") return memory_record_table(pool_, profile_, settings_.rank);
    if (name == "dataset") return dataset_table(host_);
    if (name == "minddata_pipeline_raw")
      return pipeline_.pipeline ? pipeline_table(*pipeline_.pipeline) : none;
    return cann_summary(profile_, name == "data_preprocess" ? "aicpu" : name, std::string(name));
  }

  void visit_host(const HostVisitor& visitor) const override {
    for (const Range& range : host_.ranges) {
      if (!range.is_slice()) continue;
      visitor.event({range.is_python_frame ? HostEvent::kFunction : HostEvent::kOperator,
                     host_.strings.view(range.name),
                     range.thread,
                     {range.start_ns, range.end_ns}});
    }
    for (const Link& link : timeline_->kernel_links()) {
      const Range& range = host_.ranges[link.range];
      visitor.origin(link.start_ns, range.thread, range.start_ns);
    }
  }

  std::vector<Layer> layers() const override { return timeline_->layers(); }

  Published write(const FrameworkExport& request, OutputSet& outputs,
                  Progress& progress) const override {
    const auto wants_json = [&](std::string_view key) {
      return request.timeline && request.wants(key);
    };
    const bool wants_transits =
        (request.timeline || request.database) &&
        (request.wants("communication") || request.wants("communication_matrix"));
    std::optional<Transits> transits;
    std::vector<Table> summaries;
    std::vector<Table> database;
    tbb::parallel_invoke([&] { transits.emplace(wants_transits ? profile_ : nullptr); },
                         [&] { summaries = wanted_summaries(request); },
                         [&] {
                           if (request.database && profile_ != nullptr)
                             database = cann_database(*profile_, request);
                         });
    FrameworkFiles files(request, outputs, progress);
    std::optional<Timeline> own_timeline;
    add_timelines(request, own_timeline, files);

    const StepCommunication communication = sort_communication(*transits, settings_, steps_);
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
    return outputs.publish();
  }

 private:
  void read_timeline(const AnalyserInput& input, DataFolder& files) {
    if (settings_.records_cpu.value_or(true))
      host_ = read_host_activity(files, settings_, read_host_clock(input));
    keep_chosen_steps(input, host_);
    steps_ = scheduled_steps(host_);
    timeline_ = std::make_unique<Timeline>(host_, capture_layers(false), settings_, files.health);
  }

  void read_the_rest(DataFolder& files) {
    pipeline_ = read_pipeline(files, settings_.pipeline_number);
    if (!settings_.records_cpu.value_or(true)) return;
    if (settings_.records_memory.value_or(true)) pool_ = read_pool_activity(files, settings_.rank);
    if (settings_.records_shapes.value_or(true)) shapes_ = read_shapes(files);
  }

  void tell_what_is_missing(const AnalyserInput& input, const DataFolder& files) const {
    Health& health = input.health;
    if (settings_.records_npu.value_or(false) && input.folder.capture.empty()) {
      std::erase_if(health.findings, [](const Finding& note) { return note.path == "PROF_*"; });
      health.add_loss("PROF_*", "is missing, though the NPU was profiled",
                      "there are no kernels, runtime calls or collectives, and the framework's "
                      "ranges are timed from the host's start, at 100 MHz");
    }
    constexpr const char* kEffect = "there are no framework ranges, steps or arrows to kernels";
    if (!settings_.records_cpu.value_or(true)) {
      health.add_note(std::string(kFrameworkDataFolder),
                      "was not recorded, as activities lack ProfilerActivity.CPU", kEffect);
      return;
    }
    if (files.size_of(kRangeFile) == 0 &&
        !files.health.is_damaged(kFrameworkDataFolder, kRangeFile)) {
      // On a machine without an NPU, MindSpore records CPU operators alone.
      const bool is_loss = settings_.records_npu.value_or(true);
      health.findings.push_back({is_loss, DataFolder::path_of(kRangeFile),
                                 files.has(kRangeFile) ? "is empty" : "is missing", kEffect});
    }
    const auto expect = [&](std::optional<bool> is_asked_for, std::string_view file,
                            std::string_view option, std::string_view table) {
      if (!is_asked_for.value_or(false) || files.has(file)) return;
      health.add_note(DataFolder::path_of(file), fmt::format("is absent, though {} is on", option),
                      fmt::format("there is no {}", table));
    };
    expect(settings_.records_shapes, kShapeFile, "record_shapes", "operator_details");
    expect(settings_.records_memory, kMemoryFile, "profile_memory", "operator_memory");
  }

  std::vector<Layer> capture_layers(bool for_perfetto, const FrameworkExport& request = {}) const {
    if (profile_ == nullptr) return {};
    TimelineDialect dialect = for_perfetto ? kOwnTimeline : profile_->dialect.timeline;
    dialect.chosen = profile_->dialect.timeline.chosen;
    return cann_layers(*profile_, dialect, request);
  }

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

  // `own_timeline` has to last until the files are written.
  void add_timelines(const FrameworkExport& request, std::optional<Timeline>& own_timeline,
                     FrameworkFiles& files) const {
    if (!wants_whole_timeline(request)) {
      if (auto layers = capture_layers(false, request); request.timeline && !layers.empty())
        files.add_timeline(std::move(layers));
      if (auto layers = capture_layers(true, request); request.perfetto && !layers.empty())
        files.add_perfetto(std::move(layers));
      return;
    }
    if (request.timeline) files.add_timeline(timeline_->layers());
    if (!request.perfetto) return;
    Health told_already;
    files.add_perfetto(
        own_timeline.emplace(host_, capture_layers(true), settings_, told_already).layers());
  }

  void add_pipeline_summary(const FrameworkExport& request, FrameworkFiles& files) const {
    const auto add = [&](std::string_view extension, const std::string& text) {
      const WriteFile job = [text](OutputFile& file) { file.append(text); };
      files.add_file(
          fmt::format("minddata_pipeline_summary_{}.{}", settings_.pipeline_number, extension),
          text.empty() ? nullptr : job);
    };
    const auto& summary = pipeline_.summary;
    const std::string json = summary ? summary->json() : "";
    if (request.timeline)
      add("json", request.pretty ? std::string(JsonIndenter().add(json)) : json);
    if (request.summaries) add("csv", summary ? summary->csv() : "");
  }

  const Profile* profile_;
  Settings settings_;
  HostActivity host_;
  std::vector<Step> steps_;
  std::unique_ptr<Timeline> timeline_;
  PoolActivity pool_;
  RecordedShapes shapes_;
  PipelineData pipeline_;
};

}  // namespace

std::unique_ptr<Analyser> analyse(const AnalyserInput& input, Progress& /*progress*/) {
  auto analyser = std::make_unique<MindSporeAnalyser>(input);
  if (!analyser->is_empty()) return analyser;
  std::string message =
      input.folder.path.string() + ": has neither a capture nor framework data that can be read";
  for (const Finding& finding : input.health.findings) {
    if (finding.is_loss) message += fmt::format("; {} {}", finding.path, finding.cause);
  }
  throw InputError(message);
}

}  // namespace npuprof::mindspore
