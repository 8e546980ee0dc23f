#include "torch/analyse.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <array>
#include <mutex>

#include "base/error.h"
#include "framework/cann_tables.h"
#include "framework/files.h"
#include "framework/step_times.h"
#include "torch/analysis_database.h"
#include "torch/api_tables.h"
#include "torch/decode.h"
#include "torch/memory_tables.h"
#include "torch/operator_tables.h"
#include "torch/selection.h"
#include "torch/timeline.h"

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

class TorchAnalyser final : public Analyser {
 public:
  TorchAnalyser(const AnalyserInput& input, Progress& progress)
      : profile_(input.profile),
        settings_(read_settings(input)),
        metadata_(read_framework_metadata(input.folder.path, input.health)),
        trace_(decode_host_trace(input.folder.path, settings_, input.health, progress)) {
    if (profile_ == nullptr && !trace_.has_events() && trace_.memory.empty() &&
        trace_.collections.empty()) {
      throw InputError(input.folder.path.string() +
                       ": has neither a readable PROF folder nor any sound record in FRAMEWORK");
    }
    if (settings_.records_npu && input.folder.capture.empty()) {
      input.health.add_loss("PROF_*", "is missing, though the NPU was profiled",
                            "all of the device's data is lost");
    }
    join();
    check_links(input.health);
    if (!input.steps.empty()) {
      layers_.clear();
      keep_steps(input, links_, trace_);
      join();
    } else if (input.window) {
      keep_window(*input.window, links_, trace_);
      join();
    }
    frames_ = split_stacks(trace_);
    for (const Text name : kComponentNames) trace_.words.intern(name.view());
  }

  std::vector<std::string> summary_names() const override {
    std::vector<std::string> names;
    names.reserve(kSummaries.size());
    for (const Summary& each : kSummaries) names.emplace_back(each.name);
    return names;
  }

  Table summary(std::string_view name) const override {
    for (const Summary& each : kSummaries) {
      if (each.name != name) continue;
      Table table = make_summary(each);
      if (settings_.level < each.least_level || (each.needs != nullptr && !(settings_.*each.needs)))
        table.rows = 0;
      return table;
    }
    return {std::string(name)};
  }

  void visit_host(const HostVisitor& visitor) const override {
    const auto text = [](const StringPool& pool, StringId id) {
      return id == kAbsent ? std::string_view() : pool.view(id);
    };
    for (const OperatorCall& op : trace_.operators) {
      const OperatorKind& kind = trace_.kinds[op.kind];
      visitor.event({HostEvent::kOperator,
                     trace_.words.view(kind.name),
                     op.thread,
                     {op.start_ns, op.end_ns},
                     text(trace_.words, kind.shapes),
                     text(trace_.words, kind.data_types),
                     text(trace_.long_texts, kind.stack)});
    }
    for (const PythonCall& call : trace_.python_calls) {
      visitor.event({HostEvent::kFunction,
                     trace_.words.view(call.name),
                     call.thread,
                     {call.start_ns, call.end_ns}});
    }
    for (const Stretch& collection : trace_.collections) {
      visitor.event({HostEvent::kCollection, "", trace_.process, collection});
    }
    for (size_t index = 0; index < links_.kernels.size(); ++index) {
      const OperatorCall& op = trace_.operators[links_.operator_of_kernel[index]];
      visitor.origin(links_.kernels[index].start_ns, op.thread, op.start_ns);
    }
  }

  std::vector<Layer> layers() const override { return perfetto_timeline(run(), {}); }

  Published write(const FrameworkExport& request, OutputSet& outputs,
                  Progress& progress) const override {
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
          if (request.timeline) timeline = json_timeline(run(), request);
          transits.emplace(
              has_analysis && (wants_analysis || wants_times || wants_matrix) ? profile_ : nullptr);
          if (wants_analysis && has_analysis) analysis = analysis_tables(run(), *transits);
        });

    FrameworkFiles files(request, outputs, progress);
    if (!timeline.empty() || (request.timeline && wants_whole_timeline(request)))
      files.add_timeline(std::move(timeline));
    if (request.perfetto) files.add_perfetto(perfetto_timeline(run(), request));
    if (!database.empty()) {
      const std::string rank = settings_.rank < 0 ? "" : "_" + std::to_string(settings_.rank);
      files.add_database("ascend_pytorch_profiler" + rank + ".db", std::move(database));
    }
    if (wants_analysis) files.add_database("analysis.db", std::move(analysis));
    const StepCommunication communication(*transits, steps_or_whole(run()), communication_rules());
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
      files.add_file("stacks_cpu.log", folded_stacks(run(), Processor::kCpu));
      files.add_file("stacks_npu.log", folded_stacks(run(), Processor::kNpu));
    }
    for (Table& table : summaries) files.add_summary(std::move(table));
    // Tools wait for this file.
    if (request.only.empty() && (request.database || (request.summaries && request.timeline))) {
      files.add_file("analyse.done", [](OutputFile& /*file*/) {});
    }
    return outputs.publish();
  }

 private:
  void join() {
    if (profile_ != nullptr) layers_ = cann_layers(*profile_, profile_->dialect.timeline);
    links_ = link(trace_, tree_.emplace(trace_), layers_);
  }

  // A device time of 0 must mean that the operator launched nothing.
  void check_links(Health& health) {
    if (trace_.operators.empty()) return;
    const auto lose = [&](const char* path, const char* cause) {
      health.add_loss(path, cause, "the device times of operators are N/A");
      knows_device_times_ = false;
    };
    const bool wants_kernels = settings_.records_npu && settings_.level != Level::kNone;
    if (links_.lacks_queue_marks) {
      lose("FRAMEWORK/torch.op_mark",
           "has no records, though the kernels were launched by a thread without operators, such "
           "as that of torch_npu's task queue");
    } else if (wants_kernels && settings_.missed_runtime) {
      lose("PROF_*",
           "has no launches, as the runtime did not report to npuprof's collector, which needs "
           "`npuprof record --collector npuprof`");
    } else if (wants_kernels && profile_ == nullptr) {
      knows_device_times_ = false;  // The loss of the capture has its own message.
    } else if (wants_kernels && !links_.has_launches && !profile_->tasks.device.empty()) {
      lose("PROF_*/host", "has no launch of any of the device's tasks");
    }
  }

  Run run() const {
    return {profile_, settings_, metadata_, trace_, *tree_, links_, knows_device_times_};
  }

  // It starts no parallel work, so no thread that waits here can be the one at work.
  const SharedBlocks& blocks() const {
    std::call_once(has_blocks_,
                   [&] { blocks_ = std::make_shared<Column<Block>>(follow_blocks(run())); });
    return blocks_;
  }

  Table make_summary(const Summary& summary) const {
    const std::string_view name = summary.name;
    if (name == "kernel_details") return kernel_details_table(run());
    if (name == "operator_details") return operator_details_table(run());
    if (name == "step_trace_time")
      return step_time_table(split_steps_as_torch(layers_, steps_or_whole(run())));
    if (name == "operator_memory") return operator_memory_summary(run(), blocks());
    if (name == "memory_record") return memory_record_summary(run());
    if (name == "npu_module_mem") return module_memory_summary(run());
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
    extend_database(tables, metadata_table(metadata_));
    if (!request.only.empty()) return tables;
    extend_database(tables, framework_strings(trace_.words));
    for (Table& table : api_tables(run(), frames_)) extend_database(tables, std::move(table));
    extend_database(tables, memory_record_table(run()));
    extend_database(tables, operator_memory_table(run(), blocks()));
    return tables;
  }

  const Profile* profile_;
  Settings settings_;
  FrameworkMetadata metadata_;
  HostTrace trace_;
  std::vector<Layer> layers_;  // The capture's.
  std::optional<OperatorTree> tree_;
  Links links_;
  bool knows_device_times_ = true;
  Column<Frame> frames_;
  mutable std::once_flag has_blocks_;
  mutable SharedBlocks blocks_;
};

}  // namespace

std::unique_ptr<Analyser> analyse(const AnalyserInput& input, Progress& progress) {
  return std::make_unique<TorchAnalyser>(input, progress);
}

}  // namespace npuprof::torch
