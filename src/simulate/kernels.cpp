#include "simulate/kernels.h"

#include <fmt/core.h>

#include <algorithm>

#include "layout/graph_records.h"
#include "simulate/ai_cpu.h"
#include "simulate/kernel_counters.h"
#include "simulate/offload.h"
#include "simulate/task_logs.h"

namespace npuprof::simulate {
namespace {

constexpr uint32_t kPlainFormat = 2;      // "ND"
constexpr int64_t kFrameworkNs = 18'000;  // Python's time for each eager operator.
constexpr uint16_t kUnknownBlocks = UINT16_MAX;

std::vector<TensorLayout> layouts_of(const Kernel& kernel) {
  std::vector<TensorLayout> layouts;
  for (const uint32_t role : {TensorLayout::kInput, TensorLayout::kOutput}) {
    for (const Tensor& tensor : role == TensorLayout::kInput ? kernel.inputs : kernel.outputs) {
      std::array<uint32_t, 8> shape{};
      std::copy(tensor.shape.begin(), tensor.shape.end(), shape.begin());
      layouts.push_back({role, kPlainFormat, static_cast<uint32_t>(tensor.type), shape});
    }
  }
  return layouts;
}

// The 310P has vector cores beside its general ones, which few jobs use.
Core core_for(const Kernel& kernel, const Job& job) {
  const Chip& chip = *job.chip;
  if (kernel.core == Core::kCpu || chip.has_separate_vector_cores) return kernel.core;
  const bool has_spare = chip.scheduler == Scheduler::kHwts && chip.simulated.vector_cores > 0;
  return kernel.core == Core::kVector && has_spare && job.records_everything ? Core::kVector
                                                                             : Core::kCube;
}

class KernelRun {
 public:
  KernelRun(const Kernel& kernel, Rank& rank, uint16_t stream = Rank::kComputeStream)
      : kernel_(kernel),
        rank_(rank),
        recorder_(rank.recorder),
        stream_(stream),
        chip_(rank.recorder.chip()),
        core_(core_for(kernel, rank.job())),
        is_mixed_(core_ == Core::kMixed),
        has_subtask_(is_mixed_ && chip_.has(Chip::kSubtasks)),
        is_detailed_(rank.job().level > 0) {}

  Ticket launch() {
    if (!rank_.launches()) return launch_task();
    if (kernel_.api.empty()) {
      name_ = recorder_.hash(kernel_.type);
      return launch_node();
    }
    std::string name =
        rank_.is_in_graph() ? kernel_.scope : fmt::format("{}_{}", kernel_.api, kernel_.type);
    if (kernel_.variant > 0) name += fmt::format("_{}", kernel_.variant);
    name_ = recorder_.hash(name);
    if (!rank_.is_in_graph()) rank_.spend(kFrameworkNs);
    if (rank_.is_in_graph() && !rank_.runs() && !kernel_.fuses.empty()) report_fusion();
    if (rank_.is_in_graph()) report_memory();
    Ticket ticket{};
    rank_.in_api(kAclKernelFamily, kernel_.api, [&] {
      if (rank_.is_capturing()) {
        ticket = launch_task();
        report_captured(ticket);
        return;
      }
      ticket = launch_node();
    });
    return ticket;
  }

  // A mixed kernel's task wraps its subtask by this much on either side.
  int64_t margin_ns() const { return has_subtask_ ? 200 : 0; }

  void run(const Ticket& ticket, Span task) {
    const Span span{task.start_ns + margin_ns(), task.end_ns - margin_ns()};
    rank_.occupy(ticket, entry_type(), task);
    if (has_subtask_) log_subtask(recorder_, ticket.ids, 0, kMixedCubeSubtask, span);
    if (is_tiled_on_device()) {
      const TaskIds ids = recorder_.id_fields(ticket.ids);
      log_block_count(recorder_, span.start_ns + kTickNs,
                      {ids.stream, ids.task, blocks(), partner_ratio()});
    }
    if (entry_type() == kFusionEntry) log_fusion_parts(recorder_, ticket.ids, span);
    if (is_detailed_ && core_ != Core::kCpu)
      count_kernel(rank_, {ticket.ids, core_, blocks(), span});
    if (is_detailed_ && core_ == Core::kCpu) report_cpu_kernel(recorder_, ticket.ids, span);
    Truth::Total& total = rank_.truth.kernels[kernel_.type];
    ++total.count;
    total.ns += span.end_ns - span.start_ns;
  }

 private:
  uint16_t blocks() const {
    if (core_ == Core::kCpu) return 1;
    return core_ == Core::kVector ? chip_.simulated.vector_cores : chip_.simulated.cube_cores;
  }
  uint8_t entry_type() const {
    if (core_ == Core::kCpu) return kCpuEntry;
    if (chip_.scheduler == Scheduler::kStars) return kCoreEntry;
    if (is_mixed_ && rank_.job().records_everything) return kFusionEntry;
    return core_ == Core::kVector ? kVectorEntry : kCoreEntry;
  }
  uint16_t partner_ratio() const { return is_mixed_ ? 2 : 0; }
  // A static graph is launched before attention's lengths are known.
  bool is_tiled_on_device() const {
    const Job& job = rank_.job();
    return job.records_everything && job.execution == Execution::kStaticGraph &&
           rank_.is_in_graph() && kernel_.core == Core::kMixed &&
           chip_.scheduler != Scheduler::kFirmware;
  }
  uint16_t launched_blocks() const { return is_tiled_on_device() ? kUnknownBlocks : blocks(); }
  // The 950 can run a kernel as a grid of threads, which suits scattered reads.
  bool is_simt() const {
    return rank_.job().records_everything && chip_.has_wide_ids() && kernel_.type == "GatherV2";
  }
  // 0 unless they are recorded.
  uint64_t attributes() {
    if (!rank_.job().records_everything) return 0;
    return recorder_.hash(kernel_.core == Core::kCube ? "transpose_x1:false|transpose_x2:true"
                                                      : "deterministic:false");
  }

  Ticket launch_node() {
    Ticket ticket{};
    rank_.in_call(kNodeLaunch, name_, [&] {
      ticket = launch_task();
      report_node();
    });
    return ticket;
  }

  Ticket launch_task() {
    constexpr uint16_t kArgumentBytes = 64;
    const uint64_t name = recorder_.hash(kernel_.type + "_kernel");
    if (core_ == Core::kCpu) return rank_.launch(stream_, kCpuKernelTask, {name});
    if (is_simt()) {
      return rank_.launch(stream_, kSimtKernelTask,
                          {name, {blocks(), 1, 1, 256, 4, 2, kArgumentBytes}});
    }
    const RecordType& type = is_mixed_              ? kMixedKernelTask
                             : core_ == Core::kCube ? kCubeKernelTask
                                                    : kVectorKernelTask;
    return rank_.launch(stream_, type,
                        {name, {launched_blocks(), kArgumentBytes, partner_ratio()}});
  }

  void report_node() {
    const int64_t ns = rank_.spend(400);
    if (has_subtask_) recorder_.additional(kNodeContexts, ns, ContextIds{name_, 1, {}});
    if (!is_detailed_) return;
    recorder_.compact(kNodeBasics, ns,
                      NodeBasicInfo{name_,
                                    {static_cast<uint32_t>(core_), recorder_.hash(kernel_.type),
                                     launched_blocks(), partner_ratio(), 0}});
    if (const uint64_t text = attributes(); text != 0) {
      recorder_.compact(kNodeAttributes, ns, NodeAttributes{name_, 0, text});
    }
    const std::vector<TensorLayout> layouts = layouts_of(kernel_);
    for (size_t first = 0; first < layouts.size();) {
      TensorInfo info{name_, 0, {}};
      while (first < layouts.size() && info.count < info.tensors.size()) {
        info.tensors[info.count++] = layouts[first++];
      }
      recorder_.additional(kNodeTensors, ns, info);
    }
  }

  void report_captured(const Ticket& ticket) {
    constexpr size_t kMaxOldTensors = std::tuple_size_v<decltype(ShortCapturedOperator::tensors)>;
    const bool is_old = rank_.job().records != Records::kCurrent;
    std::vector<TensorLayout> layouts = layouts_of(kernel_);
    if (is_old && layouts.size() > kMaxOldTensors) layouts.resize(kMaxOldTensors);
    const CapturedOperator op{.model = kModelId,
                              .device = recorder_.machine().device(),
                              .stream = ticket.ids.stream,
                              .task = recorder_.task_field(ticket.ids),
                              .core_type = static_cast<uint32_t>(core_),
                              .blocks = blocks(),
                              .partner_ratio = partner_ratio(),
                              .op_name = name_,
                              .op_type = recorder_.hash(kernel_.type),
                              .attributes = attributes(),
                              .tensor_count = static_cast<uint32_t>(layouts.size())};
    if (is_old) {
      ShortCapturedOperator record{op, {}};
      std::copy(layouts.begin(), layouts.end(), record.tensors.begin());
      return recorder_.additional(kCapturedOperator, rank_.spend(400), record);
    }
    std::string payload(bytes_of(op));
    for (const TensorLayout& layout : layouts) payload += bytes_of(layout);
    recorder_.variable(kCapturedOperator, rank_.spend(400), payload);
  }

  void report_memory() {
    const auto report = rank_.runs() ? &Memory::allocate_output : &Memory::plan_output;
    (rank_.memory.*report)(rank_.spend(400), name_, kernel_.output_bytes());
  }

  void report_fusion() {
    const uint64_t input = kernel_.input_bytes();
    const uint64_t output = kernel_.output_bytes();
    const uint64_t workspace = 1536;
    std::array<uint64_t, 8> originals{};
    for (size_t index = 0; index < kernel_.fuses.size(); ++index) {
      originals[index] = recorder_.hash(kernel_.scope + "/" + kernel_.fuses[index]);
    }
    recorder_.additional(kFusionInfo, rank_.spend(400),
                         FusionInfo{name_,
                                    static_cast<uint32_t>(kernel_.fuses.size()),
                                    {input, output, 0, workspace, input + output + workspace},
                                    originals});
  }

  const Kernel& kernel_;
  Rank& rank_;
  Recorder& recorder_;
  uint16_t stream_;
  const Chip& chip_;
  Core core_;
  bool is_mixed_, has_subtask_, is_detailed_;
  uint64_t name_ = 0;
};

}  // namespace

void compute(const Kernel& kernel, Rank& rank) {
  KernelRun run(kernel, rank, kernel.stream);
  const Ticket ticket = run.launch();
  if (!rank.runs()) return;
  const int64_t duration_ns = computing_ns(kernel, rank) + 2 * run.margin_ns();
  const int64_t start_ns = rank.start_of(ticket);
  run.run(ticket, {start_ns, start_ns + duration_ns});
}

void compute_together(const Kernel& kernel, std::span<Rank* const> ranks) {
  std::vector<Ticket> tickets;
  for (Rank* rank : ranks) tickets.push_back(KernelRun(kernel, *rank).launch());
  if (!ranks.front()->runs()) return;
  std::vector<int64_t> starts_ns;
  for (size_t at = 0; at < ranks.size(); ++at)
    starts_ns.push_back(ranks[at]->start_of(tickets[at]));
  const int64_t met_ns = std::ranges::max(starts_ns);
  for (size_t at = 0; at < ranks.size(); ++at) {
    KernelRun(kernel, *ranks[at])
        .run(tickets[at], {starts_ns[at], met_ns + ranks[at]->vary(kernel.typical_ns())});
  }
}

Ticket launch_kernel(const Kernel& kernel, Rank& rank, uint16_t stream) {
  return KernelRun(kernel, rank, stream).launch();
}

int64_t computing_ns(const Kernel& kernel, Rank& rank) {
  const auto [first, last] = rank.job().slow_steps;
  const bool is_slow = rank.job().slow_rank == rank.id() && first <= rank.step && rank.step <= last;
  return rank.vary(kernel.typical_ns() * (is_slow ? rank.job().slow_rank_percent : 100) / 100);
}

void run_kernel(const Kernel& kernel, Rank& rank, const Ticket& ticket, Span task) {
  KernelRun(kernel, rank).run(ticket, task);
}

}  // namespace npuprof::simulate
