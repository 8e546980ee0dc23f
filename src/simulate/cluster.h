// All ranks of a job, taken through its steps together, since collectives make them wait for
// each other.
#pragma once

#include <deque>
#include <filesystem>

#include "simulate/rank.h"
#include "simulate/transformer.h"

namespace npuprof::simulate {

class Cluster {
 public:
  Cluster(const Job& job, const std::filesystem::path& folder);

  // Steps count from 1.
  void run_step(uint32_t step);
  void finish();
  const std::deque<Rank>& ranks() const { return ranks_; }

 private:
  void run_eagerly(uint32_t step);
  void prepare_model(uint32_t step);
  void execute_model(uint32_t step);
  void begin_pass(Pass pass, bool is_in_graph);
  void run_work(uint32_t step);
  void diversify(Kernel& kernel);
  void run_stage(Work work, uint32_t stage, uint32_t step);
  void run_collective(const Collective& collective, uint32_t stage);
  void pass_on(const Tensor& data, uint32_t from_stage, uint32_t to_stage);
  void mark_graph(uint16_t stream, uint16_t tag, uint32_t step, uint32_t stage);
  void mark_graphs(uint16_t tag, uint32_t step);
  bool decodes(uint32_t step) const { return job_.serves && step > 1; }
  uint32_t iteration_of(uint32_t step) const { return job_.serves ? step - 1 : step; }

  const Job& job_;
  uint32_t kernels_so_far_ = 0;
  std::deque<Rank> ranks_;
  bool has_model_ = false;
  uint16_t next_reduce_tag_ = kFirstReduceTag;
};

}  // namespace npuprof::simulate
