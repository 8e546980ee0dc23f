// Eager and replayed jobs are recorded as MindSpore's PyNative mode, dynamic graphs as jit level
// O0, which launches kernel by kernel, and static graphs as O2, which launches whole graphs.
#include <fmt/format.h>

#include <array>
#include <deque>
#include <string>
#include <vector>

#include "layout/tlv.h"
#include "simulate/framework_writer.h"
#include "simulate/mindspore_files.h"
#include "simulate/mindspore_pipeline.h"
#include "simulate/rank.h"
#include "simulate/slice_writer.h"

namespace npuprof::simulate {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t kFrontendThread = 100'000;  // Each is added to the process id.
constexpr uint32_t kDatasetThread = 200'000;
constexpr uint32_t kCpuKernelThread = 300'000;
constexpr size_t kLiveKernelOutputs = 4;
constexpr uint64_t kParameterBytes = uint64_t{300} << 20;

std::string_view type_name(DataType type) {
  if (type == DataType::kFloat) return "Float32";
  return type == DataType::kInt64 ? "Int64" : "BFloat16";
}

// The cells that a kernel is in, as MindSpore spells them.
std::string cell_path(std::string_view scope) {
  constexpr std::string_view kGradients = "gradients/";
  const bool is_gradient = scope.starts_with(kGradients);
  if (is_gradient) scope.remove_prefix(kGradients.size());
  return fmt::format("{}Default/network-Transformer/{}-Cell", is_gradient ? "Gradients/" : "",
                     scope.substr(0, scope.find('/')));
}

class MindSporeWriter final : public FrameworkWriter {
 public:
  MindSporeWriter(Rank& rank, const fs::path& folder)
      : rank_(rank),
        folder_(folder),
        pid_(rank.recorder.machine().pid()),
        is_graph_level_(rank.job().execution == Execution::kStaticGraph),
        files_(rank.recorder.machine(), folder / "FRAMEWORK") {}

  void begin_step(uint32_t step) override {
    files_.set_step(step);
    step_start_ns_ = rank_.spend(2'000);
    if (step == 1) files_.allocate(rank_.spend(500), kParameterBytes, "Parameters");
    fetch_batch();
    operators_in_step_ = 0;
    if (rank_.job().execution == Execution::kEager) return;
    for (const char* name : {"Default/network-Transformer/mask-Cell/Tril-op0", "ScalarAdd-op1"}) {
      files_.cpu_operator(pid_ + kCpuKernelThread, next_span(12'000), name);
    }
  }

  void end_step(uint32_t step) override {
    while (!outputs_.empty()) release_oldest();
    files_.python_frame({step_start_ns_ + 500, rank_.spend(1'000)}, "train.py(41): train_step");
    const Span span{step_start_ns_, rank_.spend(1'000)};
    if (is_graph_level_) {
      files_.stage(span, "RunGraph");
    } else {
      files_.activity(pid_, span,
                      {"Python", "PythonObserved", fmt::format("{}{}", kStepPrefix, step)});
    }
  }

  void begin_operator(const Kernel& kernel) override {
    cell_ = cell_path(kernel.scope);
    begin(kernel.type, kernel.inputs, kernel.output_bytes());
  }

  void begin_operator(const Collective& collective) override {
    constexpr std::array kTypes = {"AllReduce", "AllGather", "ReduceScatter", "Send"};
    begin(kTypes[collective.kind], {collective.data}, collective.data.bytes());
  }

  void end_operator() override {
    if (is_graph_level_ && rank_.is_in_graph()) return;
    const Span launch{launch_start_ns_, rank_.spend(600)};
    if (rank_.is_in_graph()) {
      files_.activity(pid_, launch, {"Kernel", "KernelLaunch", name_});
    } else {
      files_.activity(pid_, launch,
                      {"PynativeFramework", "PyNativeLaunchTask", name_, next_flow_++});
      files_.stage({operator_start_ns_ + 200, rank_.spend(200)}, "RunOp");
      files_.python_frame({operator_start_ns_, rank_.spend(200)},
                          fmt::format("mindspore/ops/auto_generate/gen_ops_prim.py({}): {}",
                                      100 * name_.size(), name_));
    }
    if (outputs_.size() > kLiveKernelOutputs) release_oldest();
  }

  void note_mark(Span call, bool is_range) override {
    files_.in_own_words(pid_, call, {"Ascend", "Mstx", is_range ? "Range" : "Mark"});
  }

  void finish(int64_t /*end_ns*/) override {
    files_.finish();
    // MindSpore samples the pipeline only without a schedule.
    if (is_graph_level_) write_pipeline_samples(rank_, batch_times_ns_, folder_ / "FRAMEWORK");
    append_to_file(folder_ / fmt::format("profiler_info_{}.json", rank_.id()), profiler_info());
  }

 private:
  Span next_span(int64_t typical_ns) {
    const int64_t start_ns = rank_.spend(200);
    return {start_ns, rank_.spend(typical_ns)};
  }

  void fetch_batch() {
    const uint32_t worker = pid_ + kDatasetThread;
    constexpr std::string_view kModule = mindspore::kDatasetModule;
    files_.in_own_words(worker, next_span(9'000), {kModule, "MapOp(ID:3)", "WorkerProcess"},
                        "TensorRowFlags:Data");
    files_.in_own_words(worker, next_span(3'000), {kModule, "BatchOp(ID:2)", "WorkerGet"});
    files_.in_own_words(worker, next_span(5'000), {kModule, "BatchOp(ID:2)", "WorkerProcess"},
                        "BatchSize:8;TensorRowFlags:Data");
    const int64_t ns = rank_.spend(200);
    files_.in_own_words(worker, {ns, ns}, {kModule, "Pipeline", "BatchReady"});
    batch_times_ns_.push_back(ns);
  }

  void begin(const std::string& type, const std::vector<Tensor>& inputs, uint64_t output_bytes) {
    if (is_graph_level_ && rank_.is_in_graph()) return;
    operator_start_ns_ = rank_.spend(300);
    const size_t number = operators_in_step_++;
    name_ = rank_.is_in_graph() ? fmt::format("{}/{}-op{}", cell_, type, number) : type;
    rank_.spend(400);
    if (rank_.is_in_graph()) {
      files_.activity(pid_, next_span(1'000), {"Kernel", "KernelResize", name_});
    } else {
      hand_to_frontend();
    }
    record_shapes(inputs);
    if (output_bytes > 0)
      outputs_.push_back(files_.allocate(rank_.spend(300), output_bytes, name_));
    launch_start_ns_ = rank_.spend(300);
  }

  // One arrow leads to the frontend's thread, and the next from there to the launch.
  void hand_to_frontend() {
    const uint32_t frontend = pid_ + kFrontendThread;
    const auto start_flow = [&](uint32_t thread) {
      files_.activity(thread, next_span(40),
                      {"Default", "Default", mindspore::kFlowName, next_flow_});
    };
    start_flow(pid_);
    const uint64_t flow = next_flow_++;
    const int64_t start_ns = rank_.spend(400);
    start_flow(frontend);
    files_.activity(frontend, {start_ns, rank_.spend(1'500)},
                    {"PynativeFramework", "PyNativeFrontendTask", name_, flow});
  }

  void record_shapes(const std::vector<Tensor>& inputs) {
    std::vector<std::string> shapes;
    std::vector<std::string_view> types;
    for (const Tensor& tensor : inputs) {
      shapes.push_back(fmt::format("{}", fmt::join(tensor.shape, ",")));
      types.push_back(type_name(tensor.type));
    }
    files_.shapes(name_, fmt::format("{}", fmt::join(shapes, ";")),
                  fmt::format("{}", fmt::join(types, ";")));
  }

  void release_oldest() {
    files_.release(rank_.spend(300), outputs_.front());
    outputs_.pop_front();
  }

  std::string profiler_info() const {
    const Job& job = rank_.job();
    const bool is_dynamic = job.execution == Execution::kDynamicGraph;
    return fmt::format(
        R"({{
    "profiler_parameters": {{
        "is_set_schedule": {0}, "output_path": "./data", "profiler_level": "Level{1}",
        "activities": ["CPU", "NPU"], "aic_metrics": "{2}", "with_stack": true,
        "profile_memory": true, "data_process": {3}, "parallel_strategy": false,
        "start_profile": true, "l2_cache": false, "hbm_ddr": false, "pcie": false,
        "sys_io": {8}, "sys_interconnection": {8}, "host_sys": [], "sync_enable": true,
        "data_simplification": true, "record_shapes": {0}, "export_type": ["text"],
        "mstx": true, "mstx_domain_include": [], "mstx_domain_exclude": [],
        "schedule": {{"wait": 0, "active": {4}, "warmup": 0, "repeat": 1, "skip_first": 1}}
    }},
    "ms_profiler_info": {{"rank_id": "{5}", "device_id": "{6}"}},
    "cann_profiler_info": {{}}, "analysis_cost_time": {{}},
    "ms_version": "2.7.0", "cann_version": "not known", "jit_level": "{7}"
}}
)",
        !is_graph_level_, job.level, job.level > 0 ? "PipeUtilization" : "None", is_graph_level_,
        job.steps, rank_.id(), rank_.recorder.machine().device(),
        is_graph_level_ ? "O2" : (is_dynamic ? "O0" : ""), job.samples_system);
  }

  Rank& rank_;
  fs::path folder_;
  uint32_t pid_;
  bool is_graph_level_;
  MindSporeFiles files_;
  std::string cell_ = "Default", name_;
  int64_t step_start_ns_ = 0, operator_start_ns_ = 0, launch_start_ns_ = 0;
  size_t operators_in_step_ = 0;
  uint64_t next_flow_ = 1;
  std::deque<uint64_t> outputs_;  // Their addresses.
  std::vector<int64_t> batch_times_ns_;
};

}  // namespace

std::unique_ptr<FrameworkWriter> make_mindspore_writer(Rank& rank, const fs::path& folder) {
  return std::make_unique<MindSporeWriter>(rank, folder);
}

}  // namespace npuprof::simulate
