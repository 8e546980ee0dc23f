// The rows of series (model/samples.h) about what goes on inside tasks. `op` is a row of
// Profile::operators and `global_id` as in Tasks; either is kNoRow if it is not known.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/column.h"
#include "layout/pipe_records.h"
#include "model/text.h"

namespace npuprof::inline model {

inline Text core_kind_name(bool is_vector) { return is_vector ? Text("AIV") : Text("AIC"); }

struct Block {
  int64_t time_ns, duration_ns;
  Row op, global_id;
  uint32_t task, context;
  uint16_t stream, number;
  uint8_t core;
  bool on_vector;
  bool is_earliest, is_latest;  // To start, of its kernel's blocks on that kind of core.
};

// How one run of a kernel spread over the cores of one kind. Only those that it used count.
struct KernelBalance {
  int64_t time_ns;  // The task's start.
  int64_t least_busy_ns, most_busy_ns;
  double mean_busy_ns;
  int64_t start_spread_ns, end_spread_ns;  // Between the cores' first starts, and their last ends.
  Row op;
  uint32_t task, blocks;
  uint16_t stream, cores;
  uint8_t busiest_core;
  bool on_vector;
};

struct FusionPart {
  int64_t time_ns, duration_ns;
  Row global_id;
  uint32_t task;
  uint16_t accelerator;
  uint8_t entry_type, mission;
  int8_t kind;  // See WideLogRecord::FusionPart. -1 if the record names none.

  bool is_of_ccu() const { return ccu_die() >= 0; }
  int ccu_die() const { return kind - 3; }
  size_t name_index() const { return static_cast<size_t>(std::min(kind + 1, 4)); }
  Text kind_name() const {
    static constexpr std::array<Text, 5> kNames = {"UNKNOWN", "CPU", "AICPU", "AICORE", "CCU"};
    return kNames[name_index()];
  }
};

// A run of a task on the 310, with the times before it.
struct QueuedTask {
  int64_t time_ns;
  double running_ns, waiting_ns, pending_ns;
  Row op;
  uint16_t stream, task, type;
};

struct CoreOfGroup {
  uint8_t group, core;  // `core` is an index into kCoresOfGroup.

  Text core_name() const { return Text(kCoresOfGroup[core]); }
};

// An interval in which a pipe was busy, or a checkpoint on it.
struct PipeInterval {
  static constexpr std::array<Text, PipeTraceWord::kPipes> kNames = {"SU",   "VEC",  "CUBE", "MTE1",
                                                                     "MTE2", "MTE3", "FIXP"};
  int64_t time_ns, duration_ns;
  CoreOfGroup place;
  uint16_t block, checkpoint;
  uint8_t pipe;
  bool is_checkpoint;
};

// The cycles that each pipe was busy for, in the interval that begins at the row's time.
struct PipeSample {
  int64_t time_ns;
  std::array<uint32_t, 4> flow;  // Only on a cube core. As in CubePipeRecord.
  std::array<uint16_t, kSampledPipes> cycles;
  CoreOfGroup place;
};

}  // namespace npuprof::inline model
