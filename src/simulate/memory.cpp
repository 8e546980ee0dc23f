#include "simulate/memory.h"

#include <algorithm>

#include "layout/memory_records.h"
#include "simulate/rank.h"

#include "simulate/rounding.h"

namespace npuprof::simulate {
namespace {

constexpr RecordType kMemoryChange{kNodeLevel, MemoryChange::kType, "task_memory_info"};
constexpr RecordType kMemoryPlan{kNodeLevel, PlannedMemory::kType, "static_op_mem"};

constexpr int64_t kSamplePeriodNs = 20'000'000;
constexpr size_t kLiveOutputs = 3;

constexpr uint64_t kMib = 1 << 20;
constexpr uint64_t kLayerBytes = 386 * kMib;
constexpr uint64_t kTrainingFactor = 8;  // Gradients and the optimizer's state, beside weights.
constexpr uint64_t kRuntimeBytes = 42 * kMib;
constexpr uint64_t kCollectiveBytes = 401 * kMib;
constexpr uint64_t kSystemBytes = 3'200 * kMib;  // In use on a device without any process.

constexpr uint32_t kCollectiveModule = 3;
constexpr uint32_t kRuntimeModule = 7;
constexpr uint32_t kFrameworkModule = 33;
constexpr uint32_t kGraphEngineModule = 45;

}  // namespace

Memory::Memory(const Job& job, Recorder& recorder)
    : recorder_(recorder),
      leaks_(job.leaking_rank == recorder.machine().rank()),
      framework_bytes_(round_up(
          kLayerBytes * job.layers * (job.serves ? 1 : kTrainingFactor) / job.tensor_parallel,
          2 * kMib)) {}

void Memory::begin_step(int64_t ns, bool in_graph) {
  sample_until(ns);
  if (!leaks_) return;
  if (in_graph) {
    allocate(ns, recorder_.hash("history/Concat"), kLeakBytesPerStep);
  } else {
    framework_bytes_ += kLeakBytesPerStep;
  }
}

void Memory::allocate_output(int64_t ns, uint64_t op_name, uint64_t bytes) {
  if (outputs_.size() == kLiveOutputs) release_oldest(ns);
  outputs_.push_back(allocate(ns, op_name, bytes));
}

void Memory::release_outputs(int64_t ns) {
  while (!outputs_.empty()) release_oldest(ns);
}

void Memory::plan_output(int64_t ns, uint64_t op_name, uint64_t bytes) {
  const uint64_t node = planned_nodes_++;
  planned_bytes_ = std::max(planned_bytes_, bytes * kLiveOutputs);
  recorder_.additional(kMemoryPlan, ns,
                       PlannedMemory{.bytes = static_cast<int64_t>(bytes),
                                     .op_name = op_name,
                                     .first_node = node,
                                     .last_node = node + kLiveOutputs - 1,
                                     .graph = kModelId});
}

void Memory::allocate_planned(int64_t ns) {
  recorder_.additional(kMemoryPlan, ns,
                       PlannedMemory{.bytes = static_cast<int64_t>(planned_bytes_),
                                     .last_node = PlannedMemory::kNeverReleased,
                                     .graph_bytes = planned_bytes_,
                                     .graph = kModelId});
  allocate(ns, recorder_.hash("transformer"), planned_bytes_);
}

Memory::Block Memory::allocate(int64_t ns, uint64_t op_name, uint64_t bytes) {
  sample_until(ns);
  const Block block{next_address_, op_name, round_up(bytes, 512)};
  next_address_ += block.bytes;
  allocated_bytes_ += block.bytes;
  reserved_bytes_ = std::max(reserved_bytes_, round_up(allocated_bytes_, 2 * kMib));
  report(ns, block, static_cast<int64_t>(block.bytes));
  return block;
}

void Memory::release_oldest(int64_t ns) {
  const Block block = outputs_.front();
  outputs_.pop_front();
  allocated_bytes_ -= block.bytes;
  report(ns, block, -static_cast<int64_t>(block.bytes));
}

void Memory::report(int64_t ns, const Block& block, int64_t change) {
  recorder_.additional(kMemoryChange, ns,
                       MemoryChange{block.address, change, block.op_name, allocated_bytes_,
                                    reserved_bytes_, recorder_.machine().device(), 0});
}

void Memory::sample_until(int64_t ns) {
  for (; next_sample_ns_ <= ns; next_sample_ns_ += kSamplePeriodNs) sample(next_sample_ns_);
}

void Memory::sample(int64_t ns) {
  uint64_t total = 0;
  for (const auto& [module, bytes] :
       {std::pair(kCollectiveModule, kCollectiveBytes), std::pair(kRuntimeModule, kRuntimeBytes),
        std::pair(kFrameworkModule, framework_bytes_),
        std::pair(kGraphEngineModule, reserved_bytes_)}) {
    total += bytes;
    if (!recorder_.chip().has(Chip::kModuleMemory)) continue;
    recorder_.on_device("npu_module_mem.data",
                        ModuleMemoryRecord{module, 0, recorder_.machine().host_ticks(ns),
                                           static_cast<int64_t>(bytes)});
  }
  const auto micros = static_cast<uint32_t>((ns - kClockSyncNs) / 1000);
  recorder_.on_device("npu_mem.app",
                      MemoryUseRecord{micros, MemoryUseRecord::kProcess, 0, 0, total});
  recorder_.on_device("npu_mem.data", MemoryUseRecord{micros, MemoryUseRecord::kDevice, 0, 0,
                                                      total + kSystemBytes});
}

}  // namespace npuprof::simulate
