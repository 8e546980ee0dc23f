// A PyTorch program around the simulated launches. Python calls a module, that calls an ATen
// operator, and that allocates its output and hands the launch to the task queue, or makes it
// itself. With the queue, the backward pass has a thread of its own.
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <array>
#include <deque>
#include <vector>

#include "layout/tlv.h"
#include "simulate/framework_writer.h"
#include "simulate/rank.h"
#include "simulate/torch_files.h"

namespace npuprof::simulate {
namespace {

using torch::MemoryRecord;
using torch::QueueRecord;

constexpr std::string_view kProgramFrames =
    "train.py(52): run_step;train.py(97): main;train.py(120): <module>";
constexpr const char* kLoaderName = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__";
constexpr size_t kLiveTensors = 6;
constexpr int64_t kWorkspaceBytes = int64_t{16} << 20;
constexpr int64_t kFirstAddress = 0x12C1'0000'0000;
constexpr int64_t kAddressStep = int64_t{1} << 30;

// "aclnnRmsNorm" gives "aten::rms_norm".
std::string aten_name(std::string_view api) {
  constexpr std::string_view kPrefix = "aclnn";
  std::string name = "aten::";
  for (const char letter : api.substr(kPrefix.size())) {
    if (absl::ascii_isupper(letter) && name.back() != ':') name += '_';
    name += absl::ascii_tolower(letter);
  }
  return name;
}

TorchOperator with_inputs(TorchOperator op, const std::vector<Tensor>& inputs) {
  for (const Tensor& tensor : inputs) {
    const char* separator = op.data_types.empty() ? "" : ";";
    op.shapes += fmt::format("{}{}", separator, fmt::join(tensor.shape, ","));
    op.data_types += separator;
    op.data_types += tensor.type == DataType::kBfloat16 ? "c10::BFloat16"
                     : tensor.type == DataType::kFloat  ? "float"
                                                        : "long int";
  }
  return op;
}

class TorchWriter final : public FrameworkWriter {
 public:
  TorchWriter(Rank& rank, const std::filesystem::path& folder)
      : rank_(rank),
        files_(rank.job(), rank.recorder.machine(), folder),
        main_thread_(rank.recorder.machine().pid()),
        launch_thread_(rank.recorder.machine().launch_thread()) {
    files_.call_python("train.py(120): <module>", tick());
    files_.call_python("train.py(97): main", tick());
  }

  void begin_step(uint32_t step) override {
    step_ = {fmt::format("{}{}", kStepPrefix, step), main_thread_, tick()};
    files_.call_python("train.py(52): run_step", tick());
    const TorchOperator loader{
        .name = kLoaderName,
        .thread = main_thread_,
        .start_ns = tick(),
        .stack = fmt::format("torch/utils/data/dataloader.py(626): __next__;{}", kProgramFrames)};
    const int64_t collection_ns = tick();
    files_.add_collection({collection_ns, rank_.spend(30'000)});
    files_.add_operator(loader, tick());
    if (rank_.job().leaking_rank == rank_.id()) {
      const TorchOperator leak{"aten::clone", main_thread_, tick()};
      files_.add_memory_event(
          MemoryRecord::kAllocate, main_thread_, tick(),
          {kFirstAddress - step * kAddressStep, static_cast<int64_t>(kLeakBytesPerStep)});
      files_.add_operator(leak, tick());
    }
  }

  void end_step(uint32_t /*step*/) override {
    const TorchOperator loss{"aten::item", main_thread_, tick()};
    files_.add_operator(loss, tick());
    files_.return_from_python(false, tick());
    files_.add_operator(step_, tick());
    forward_.clear();
  }

  void begin_operator(const Kernel& kernel) override {
    const bool is_backward = kernel.scope.starts_with("gradients/");
    TorchOperator op = with_inputs({aten_name(kernel.api), main_thread_}, kernel.inputs);
    if (is_backward) {
      begin_gradient();
      op.thread = open_.back().thread;
    } else {
      call_module(kernel, op);
    }
    op.start_ns = tick();
    open_.push_back(op);
    allocate_output(op, static_cast<int64_t>(kernel.output_bytes()));
    hand_over(kernel.api, op);
    needs_workspace_ = kernel.core == Core::kMixed;
  }

  void begin_operator(const Collective& collective) override {
    constexpr std::array<std::pair<const char*, const char*>, 4> kNames = {
        {{"c10d::allreduce_", "HcclAllreduce"},
         {"c10d::_allgather_base_", "HcclAllgatherBase"},
         {"c10d::_reduce_scatter_base_", "HcclReduceScatterBase"},
         {"c10d::send", "HcclBatchSendRecv"}}};
    const auto [name, call] = kNames.at(collective.kind);
    TorchOperator op = with_inputs({name, main_thread_, tick()}, {collective.data});
    op.stack = fmt::format("torch/distributed/distributed_c10d.py({}): wrapper;{}",
                           2800 + collective.kind, kProgramFrames);
    open_.push_back(op);
    hand_over(call, op);
  }

  void end_operator() override {
    if (std::exchange(needs_workspace_, false)) {
      const TorchBlock block{kFirstAddress / 2, kWorkspaceBytes, MemoryRecord::kWorkspace};
      for (const auto event :
           {MemoryRecord::kAllocate, MemoryRecord::kDeactivate, MemoryRecord::kFree}) {
        files_.add_memory_event(event, launch_thread_, tick(), block);
      }
    }
    if (has_queue())
      files_.add_queue_event(QueueRecord::kDequeueEnd, launch_thread_, tick(), correlation_,
                             queued_);
    unwind();
  }

  void note_copy(Span call) override {
    add_past_launch("aten::copy_", "acl_memcpy_host_to_device", call, 3'000);
  }

  void note_mark(Span call, bool is_range) override {
    if (!is_range) add_past_launch("mstx_mark_op", "mstx_mark_op", call, 500);
  }

  void note_stall(Span stall) override {
    if (rank_.job().stall_cause == StallCause::kCollection) files_.add_collection(stall);
    if (rank_.job().stall_cause == StallCause::kDataLoader)
      files_.add_operator({kLoaderName, main_thread_, stall.start_ns}, stall.end_ns);
    // A copy's operator begins a little before its call.
    if (rank_.job().stall_cause != StallCause::kUnknown) rank_.spend(5'000);
  }

  void finish(int64_t end_ns) override { files_.finish(end_ns); }

 private:
  struct Forward {
    int64_t sequence;
    std::string type;
  };

  int64_t tick() { return rank_.spend(300); }
  bool has_queue() const { return launch_thread_ != main_thread_; }

  void call_module(const Kernel& kernel, TorchOperator& op) {
    const auto [module, is_new] = module_addresses_.try_emplace(
        kernel.scope, 0x7F00'0000'0000 + 0x1000 * module_addresses_.size());
    const std::string frame =
        fmt::format("model/{}.py({}): forward", op.name.substr(op.name.rfind(':') + 1),
                    10 + kernel.inputs.size());
    for (const std::string& name :
         {fmt::format("{}{}{:#x}", kernel.type, torch::PythonNameRecord::kModuleMark,
                      module->second),
          frame, fmt::format("<built-in method {} of type object>", op.name)}) {
      files_.call_python(name, tick());
    }
    python_depth_ = 3;
    op.stack = frame + ";torch/nn/modules/module.py(1762): _call_impl;";
    // Beyond five frames come wrappers, whose lines tell where in the model the call is.
    for (uint32_t depth = 5; depth < rank_.job().frames; ++depth) {
      op.stack += fmt::format("site-packages/megatron/core/wrapper_{}.py({}): forward;", depth,
                              depth == 5 ? module->second / 0x1000 % 10'000 : 7 * depth);
    }
    op.stack += kProgramFrames;
    op.modules = fmt::format("TOP(Transformer);{}({})", kernel.scope, kernel.type);
    if (rank_.job().serves || kernel.scope.starts_with("optimizer")) return;
    op.sequence = next_sequence_++;
    forward_.push_back({op.sequence, kernel.type});
  }

  // The node of the latest forward operator that still needs one.
  void begin_gradient() {
    constexpr uint32_t kBackwardThreadOffset = 20'000;
    const Forward forward = forward_.empty() ? Forward{-1, "AccumulateGrad"} : forward_.back();
    if (!forward_.empty()) forward_.pop_back();
    for (const char* prefix : {"autograd::engine::evaluate_function: ", ""}) {
      open_.push_back({fmt::format("{}{}Backward0", prefix, forward.type),
                       main_thread_ + (has_queue() ? kBackwardThreadOffset : 0), tick(),
                       forward.sequence, true});
    }
  }

  void allocate_output(const TorchOperator& op, int64_t bytes) {
    if (outputs_.size() == kLiveTensors) {
      for (const auto event : {MemoryRecord::kDeactivate, MemoryRecord::kFree}) {
        files_.add_memory_event(event, op.thread, tick(), outputs_.front());
      }
      outputs_.pop_front();
    }
    const TorchOperator empty{"empty_tensor", op.thread, tick()};
    outputs_.push_back(
        {kFirstAddress + static_cast<int64_t>(correlation_ % (8 * kLiveTensors)) * kAddressStep,
         bytes});
    files_.add_memory_event(MemoryRecord::kAllocate, op.thread, tick(), outputs_.back());
    files_.add_operator(empty, tick());
  }

  // With the queue, the operator returns while its launch is being made.
  void hand_over(const std::string& call, const TorchOperator& op) {
    open_.push_back({.name = call, .thread = op.thread, .start_ns = tick(), .stack = op.stack});
    queued_ = call;
    ++correlation_;
    if (!has_queue()) return;
    files_.add_queue_event(QueueRecord::kEnqueueStart, op.thread, tick(), correlation_, call);
    files_.add_queue_event(QueueRecord::kEnqueueEnd, op.thread, tick(), correlation_, call);
    files_.add_queue_event(QueueRecord::kDequeueStart, launch_thread_, tick(), correlation_, call);
    unwind();
  }

  void unwind() {
    for (; !open_.empty(); open_.pop_back()) files_.add_operator(open_.back(), tick());
    for (; python_depth_ > 0; --python_depth_)
      files_.return_from_python(python_depth_ == 3, tick());
  }

  // The operator for a call that is already over. The host was idle for `lead_ns` before that.
  void add_past_launch(const char* name, const char* item, Span call, int64_t lead_ns) {
    const TorchOperator op{name, main_thread_, call.start_ns - lead_ns};
    if (!has_queue()) return files_.add_operator(op, call.end_ns + kTickNs);
    ++correlation_;
    files_.add_queue_event(QueueRecord::kEnqueueStart, main_thread_, op.start_ns + lead_ns / 5,
                           correlation_, item);
    files_.add_queue_event(QueueRecord::kEnqueueEnd, main_thread_, op.start_ns + lead_ns * 3 / 5,
                           correlation_, item);
    files_.add_operator(op, op.start_ns + lead_ns * 4 / 5);
    files_.add_queue_event(QueueRecord::kDequeueStart, launch_thread_, call.start_ns, correlation_,
                           item);
    files_.add_queue_event(QueueRecord::kDequeueEnd, launch_thread_, call.end_ns + kTickNs,
                           correlation_, item);
  }

  Rank& rank_;
  TorchFiles files_;
  uint32_t main_thread_, launch_thread_;
  TorchOperator step_{};
  std::vector<TorchOperator> open_;
  std::vector<Forward> forward_;
  std::deque<TorchBlock> outputs_;
  absl::flat_hash_map<std::string, uint64_t> module_addresses_;  // By scope.
  std::string queued_;
  uint64_t correlation_ = 0;
  int64_t next_sequence_ = 0;
  int python_depth_ = 0;
  bool needs_workspace_ = false;
};

}  // namespace

std::unique_ptr<FrameworkWriter> make_torch_writer(Rank& rank,
                                                   const std::filesystem::path& folder) {
  return std::make_unique<TorchWriter>(rank, folder);
}

}  // namespace npuprof::simulate
