// One rank's device memory, as the driver samples it and as the graph engine reports it.
#pragma once

#include <cstdint>
#include <deque>

#include "simulate/job.h"
#include "simulate/recorder.h"

namespace npuprof::simulate {

class Memory {
 public:
  Memory(const Job& job, Recorder& recorder);

  // A leak grows at the start of each step. `in_graph` makes it the graph engine's.
  void begin_step(int64_t ns, bool in_graph);
  // A dynamic graph allocates each output as it goes, and releases it a few operators later.
  void allocate_output(int64_t ns, uint64_t op_name, uint64_t bytes);
  void release_outputs(int64_t ns);
  // A static graph plans its outputs as it loads, and then allocates one block for them all.
  void plan_output(int64_t ns, uint64_t op_name, uint64_t bytes);
  void allocate_planned(int64_t ns);
  // The samples that are due up to that time.
  void sample_until(int64_t ns);

 private:
  struct Block {
    uint64_t address, op_name, bytes;
  };

  Block allocate(int64_t ns, uint64_t op_name, uint64_t bytes);
  void release_oldest(int64_t ns);
  void report(int64_t ns, const Block& block, int64_t change);
  void sample(int64_t ns);

  Recorder& recorder_;
  bool leaks_;
  uint64_t framework_bytes_;
  uint64_t allocated_bytes_ = 0, reserved_bytes_ = 0;  // By the graph engine.
  uint64_t next_address_ = 0x12C0'0000'0000;
  std::deque<Block> outputs_;
  uint64_t planned_nodes_ = 0, planned_bytes_ = 0;
  int64_t next_sample_ns_ = 500'000;
};

}  // namespace npuprof::simulate
