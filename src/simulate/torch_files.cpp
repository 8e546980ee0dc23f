#include "simulate/torch_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "layout/tlv.h"

namespace npuprof::simulate {
namespace {

using torch::MemoryRecord;
using torch::OperatorRecord;
using torch::PythonEventRecord;
using torch::PythonNameRecord;
using torch::QueueRecord;

constexpr std::string_view kDataFolder = "FRAMEWORK";
constexpr int64_t kSegmentBytes = int64_t{20} << 20;
constexpr int64_t kTorchStream = 0xAAAA'D5E1'2340;
constexpr uint8_t kBackwardScope = 1;

}  // namespace

TorchFiles::TorchFiles(const Job& job, const Machine& machine, std::filesystem::path folder)
    : job_(job), machine_(machine), folder_(std::move(folder)) {
  std::filesystem::create_directories(folder_ / kDataFolder);
}

std::string& TorchFiles::pending(std::string_view file) {
  constexpr size_t kFlushBytes = size_t{1} << 18;
  std::string& bytes = pending_[file];
  if (bytes.size() >= kFlushBytes) {
    append_to_file(folder_ / kDataFolder / file, bytes);
    bytes.clear();
  }
  return bytes;
}

void TorchFiles::add_operator(const TorchOperator& op, int64_t end_ns) {
  std::string bytes(bytes_of(OperatorRecord{
      ticks(op.start_ns), ticks(end_ns), op.sequence, machine_.pid(), op.thread, op.thread,
      op.is_backward ? 1U : 0U, op.is_backward ? kBackwardScope : uint8_t{0}, 0}));
  append_tlv(bytes, OperatorRecord::kName, op.name);
  if (!op.data_types.empty()) {
    append_tlv(bytes, OperatorRecord::kDataTypes, op.data_types);
    append_tlv(bytes, OperatorRecord::kShapes, op.shapes);
  }
  if (!op.stack.empty()) append_tlv(bytes, OperatorRecord::kStack, op.stack);
  if (!op.modules.empty()) append_tlv(bytes, OperatorRecord::kModules, op.modules);
  append_tlv(pending(OperatorRecord::kFile), OperatorRecord::kType, bytes);
}

void TorchFiles::add_queue_event(QueueRecord::Event event, uint32_t thread, int64_t ns,
                                 uint64_t correlation, std::string_view name) {
  std::string bytes(bytes_of(QueueRecord{ticks(ns), event, correlation, thread, machine_.pid()}));
  append_tlv(bytes, QueueRecord::kName, name);
  append_tlv(pending(QueueRecord::kFile), QueueRecord::kType, bytes);
}

void TorchFiles::add_memory_event(MemoryRecord::Event event, uint32_t thread, int64_t ns,
                                  const TorchBlock& block) {
  Totals& totals = totals_[block.component];
  const int64_t change = event == MemoryRecord::kAllocate ? block.bytes : -block.bytes;
  if (event != MemoryRecord::kDeactivate) totals.allocated_bytes += change;
  if (event != MemoryRecord::kFree) totals.active_bytes += change;
  totals.reserved_bytes =
      std::max(totals.reserved_bytes,
               (totals.active_bytes + kSegmentBytes - 1) / kSegmentBytes * kSegmentBytes);
  // Each process sees only its own device, as number 0.
  append_tlv(pending(MemoryRecord::kFile), MemoryRecord::kType,
             bytes_of(MemoryRecord{block.address, ticks(ns), change, totals.allocated_bytes,
                                   totals.reserved_bytes, totals.active_bytes, kTorchStream,
                                   MemoryRecord::kNpu, 0, block.component, event, 0, thread,
                                   machine_.pid()}));
}

void TorchFiles::add_python_event(PythonEventRecord::Event event, uint64_t key, int64_t ns) {
  pending(PythonEventRecord::kFile) +=
      bytes_of(PythonEventRecord{ticks(ns), machine_.pid(), machine_.pid(), key, event});
}

void TorchFiles::call_python(const std::string& name, int64_t ns) {
  const auto [entry, is_new] =
      python_keys_.try_emplace(name, (python_keys_.size() + 1) * 0x9E3779B97F4A7C15);
  if (is_new) {
    std::string bytes(bytes_of(PythonNameRecord{entry->second}));
    append_tlv(bytes, PythonNameRecord::kName, name);
    append_tlv(pending(PythonNameRecord::kFile), PythonNameRecord::kType, bytes);
  }
  add_python_event(
      name.starts_with('<') ? PythonEventRecord::kNativeCall : PythonEventRecord::kCall,
      entry->second, ns);
}

void TorchFiles::return_from_python(bool is_native, int64_t ns) {
  add_python_event(is_native ? PythonEventRecord::kNativeReturn : PythonEventRecord::kReturn, 0,
                   ns);
}

void TorchFiles::add_collection(Span span) {
  pending(torch::CollectionRecord::kFile) +=
      bytes_of(torch::CollectionRecord{machine_.pid(), ticks(span.start_ns), ticks(span.end_ns)});
}

std::string TorchFiles::profiler_info(int64_t end_ns) const {
  constexpr int64_t kNsPerTick = 10;
  return fmt::format(
      R"({{"config": {{"common_config": {{)"
      R"("activities": ["ProfilerActivity.CPU", "ProfilerActivity.NPU"], )"
      R"("schedule": {{"wait": 0, "active": {0}, "warmup": 0, "repeat": 1, "skip_first": 1}}, )"
      R"("record_shapes": true, "profile_memory": true, "with_stack": true, "with_flops": false, )"
      R"("with_modules": true}}, )"
      R"("experimental_config": {{"_profiler_level": "Level{1}", "_aic_metrics": "ACL_AICORE_{2}", )"
      R"("_l2_cache": false, "_msprof_tx": true, "_mstx": true, "_data_simplification": true, )"
      R"("record_op_args": false, "_export_type": ["text"], "_host_sys": [], "_op_attr": false, )"
      R"("_gc_detect_threshold": 0.0, "_sys_io": {3}, "_sys_interconnection": {3}}}}}, )"
      R"("start_info": {{"syscnt_enable": true, "freq": 100, "start_cnt": {4}, )"
      R"("start_monotonic": {5}}}, )"
      R"("end_info": {{"collectionTimeEnd": {6}, "MonotonicTimeEnd": {7}}}, "rank_id": {8}, )"
      R"("torch_npu_version": "generated by npuprof simulate"}})",
      job_.steps, job_.level, job_.level == 0 ? "NONE" : "PIPE_UTILIZATION", job_.samples_system,
      ticks(0), ticks(0) * kNsPerTick, machine_.wall_ns(end_ns), ticks(end_ns) * kNsPerTick,
      machine_.rank());
}

void TorchFiles::finish(int64_t end_ns) {
  for (const auto& [file, bytes] : pending_) append_to_file(folder_ / kDataFolder / file, bytes);
  append_to_file(folder_ / fmt::format("profiler_info_{}.json", machine_.rank()),
                 profiler_info(end_ns));
  append_to_file(folder_ / "profiler_metadata.json",
                 fmt::format(R"({{"distributed_args": {{"tensor_model_parallel_size": {}, )"
                             R"("pipeline_model_parallel_size": {}, "data_parallel_size": {}, )"
                             R"("rank": {}, "world_size": {}}}}})",
                             job_.tensor_parallel, job_.pipeline_parallel, job_.data_parallel(),
                             machine_.rank(), job_.ranks));
}

}  // namespace npuprof::simulate
