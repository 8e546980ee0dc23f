// What to simulate.
//
// A chip gets each source that the vendor's collector offers there and that its exporter or manual
// has for that chip, and a few that only the exporter has. `records_everything` adds:
// - On each chip that has them: operator attributes, block counts in launches, cache and
//   translation counters, blocks, pipes, power, the network device and the whole host.
// - On all but the 310B and 950: the firmware's states of each copy to the device.
// - On the 950: fusion tasks, page faults, CCUs, DPUs and a SIMT kernel. On the 310P: vector
//   kernels on the vector cores, and models that the firmware starts. On the 310: pending tasks.
// - Except on the 310: a block count that the device chooses in a static graph, and the AI CPU's
//   marks of a dynamic graph's starts and ends.
// - The end of each stream's capture in a replay, and the turns of fused kernels.
//
// A group on one host exchanges over HCCS, with a plane for each peer. Any other uses RDMA, in a
// logarithmic number of rounds. No job has expanded stream ids or a driver without flips;
// tests/e2e/helpers/scenarios.py has both.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "layout/chips.h"

namespace npuprof::simulate {

enum class Execution : uint8_t {
  kEager,         // The host launches each operator by itself.
  kStaticGraph,   // It launches them once, as it loads a model, and then only starts the model.
  kDynamicGraph,  // The graph engine launches them anew in each execution of a model.
  kReplay,        // Eager launches are captured once, and replayed.
};

// Who hands the tasks of collectives to the device.
enum class Collectives : uint8_t {
  kOnHost,
  kOnAiCpu,
  kFused,  // The host, except where a matrix product and its all-reduce can be one kernel.
};

// The form of what the AI CPU reports, and of captured operators. The older ones also lack
// voltages, and the sizes in launches.
enum class Records : uint8_t {
  kCurrent,
  kOld,     // A file for each kind of the AI CPU's records, and captured operators of one size.
  kOldest,  // Likewise, with the data queue's events as text.
};

enum class Framework : uint8_t { kNone, kTorch, kMindSpore };

// What the host does during a planted stall.
enum class StallCause : uint8_t { kUnknown, kDataLoader, kCollection, kCompilation, kAllocation };

struct Job {
  const Chip* chip = &chips::kAll.front();
  Framework framework = Framework::kNone;
  bool has_task_queue = true;  // In torch_npu.
  bool serves = false;
  bool is_unfused = false;  // Norms, rotary embedding and SwiGLU are runs of small kernels.
  bool has_experts = false;
  Execution execution = Execution::kEager;
  bool captures_unrecorded = false;  // The replayed graph was captured before the recording.
  Collectives collectives = Collectives::kOnHost;
  Records records = Records::kCurrent;
  uint32_t level = 1;
  uint32_t steps = 3, layers = 4;
  uint32_t ranks = 2, ranks_per_host = 8;
  uint32_t tensor_parallel = 0;  // 0 until it is chosen.
  uint32_t pipeline_parallel = 1;
  // What makes real recordings costly: the variants of kernels, each with its own name and shapes,
  // the streams that kernels take turns on, and the frames of Python stacks.
  uint32_t variants = 1, streams = 1, frames = 5;
  uint64_t seed = 1;
  bool samples_system = false, samples_cores = false;
  bool records_everything = false;
  bool samples_cache_capacity = false;  // Of the 310, in place of its bandwidth.
  uint32_t sample_interval_us = 5'000;

  std::optional<uint32_t> slow_rank, stalling_rank, leaking_rank;
  std::optional<std::pair<uint32_t, uint32_t>> slow_link;
  std::pair<uint32_t, uint32_t> slow_steps = {1, UINT32_MAX};  // Of the slow rank.
  StallCause stall_cause = StallCause::kUnknown;
  uint32_t stall_every = 2;
  int32_t clock_skew_us = 0;
  uint32_t device_behind_us = 0;
  uint32_t slow_rank_percent = 130, slow_link_percent = 400, stall_us = 40'000;
  uint32_t jitter_percent = 3;

  // Ranks count through the tensor group first, then the data group, then the stages.
  uint32_t ranks_per_stage() const { return ranks / pipeline_parallel; }
  uint32_t data_parallel() const { return ranks_per_stage() / tensor_parallel; }
  uint32_t host_of(uint32_t rank) const { return rank / ranks_per_host; }
  uint32_t device_of(uint32_t rank) const { return rank % ranks_per_host; }
};

inline constexpr uint64_t kLeakBytesPerStep = uint64_t{64} << 20;

}  // namespace npuprof::simulate
