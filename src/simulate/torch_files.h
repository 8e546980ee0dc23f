// Writes one rank's FRAMEWORK files as torch_npu does. Times are true nanoseconds (see Machine).
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "layout/torch_records.h"
#include "simulate/recorder.h"

namespace npuprof::simulate {

struct TorchOperator {
  std::string name;
  uint32_t thread;
  int64_t start_ns;
  int64_t sequence = -1;
  bool is_backward = false;
  std::string data_types = {}, shapes = {}, stack = {}, modules = {};
};

struct TorchBlock {
  int64_t address, bytes;
  torch::MemoryRecord::Component component = torch::MemoryRecord::kCache;
};

class TorchFiles {
 public:
  TorchFiles(const Job& job, const Machine& machine, std::filesystem::path folder);

  void add_operator(const TorchOperator& op, int64_t end_ns);
  void add_queue_event(torch::QueueRecord::Event event, uint32_t thread, int64_t ns,
                       uint64_t correlation, std::string_view name);
  void add_memory_event(torch::MemoryRecord::Event event, uint32_t thread, int64_t ns,
                        const TorchBlock& block);
  void call_python(const std::string& name, int64_t ns);
  void return_from_python(bool is_native, int64_t ns);
  void add_collection(Span span);
  void finish(int64_t end_ns);

 private:
  struct Totals {
    int64_t allocated_bytes = 0, reserved_bytes = 0, active_bytes = 0;
  };

  int64_t ticks(int64_t ns) const { return static_cast<int64_t>(machine_.host_ticks(ns)); }
  void add_python_event(torch::PythonEventRecord::Event event, uint64_t key, int64_t ns);
  std::string& pending(std::string_view file);
  std::string profiler_info(int64_t end_ns) const;

  const Job& job_;
  const Machine& machine_;
  std::filesystem::path folder_;
  std::map<std::string_view, std::string> pending_;  // By file.
  absl::flat_hash_map<std::string, uint64_t> python_keys_;
  std::array<Totals, 2> totals_;  // By component.
};

}  // namespace npuprof::simulate
