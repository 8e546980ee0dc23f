// The work of one pipeline stage of a decoder-only transformer, in the order it is launched.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "simulate/job.h"

namespace npuprof::simulate {

// The numbers are those of the capture's records.
enum class Core : uint8_t { kCube = 0, kCpu = 1, kVector = 2, kMixed = 4 };
enum class DataType : uint8_t { kFloat = 0, kInt64 = 9, kBfloat16 = 27 };

struct Tensor {
  std::vector<uint32_t> shape;
  DataType type = DataType::kBfloat16;

  uint64_t elements() const;
  uint64_t bytes() const;
};

struct Kernel {
  std::string api, type;  // A kernel that a library launches for its own needs has no API.
  Core core;
  std::vector<Tensor> inputs, outputs;
  uint64_t operations = 0;              // On cube cores.
  std::vector<std::string> fuses = {};  // The operators that a graph compiler merged into it.
  std::string scope = {};               // Its place in a graph.
  bool meets_stage =
      false;  // It exchanges data with all ranks of its stage, and so waits for them.

  uint32_t variant = 0;
  uint16_t stream = 0;

  int64_t typical_ns() const;
  uint64_t input_bytes() const;
  uint64_t output_bytes() const;
};

struct Collective {
  enum Kind : uint8_t { kAllReduce, kAllGather, kReduceScatter, kSend };
  enum Group : uint8_t { kTensorGroup, kDataGroup, kPipeline };
  Kind kind;
  Group group;
  Tensor data;         // Whole: before it is scattered, or after it is gathered.
  bool blocks = true;  // Otherwise computing goes on beside it.
  std::optional<Kernel> fused_kernel = {};  // It computes the data while the collective runs.
};

using Work = std::vector<std::variant<Kernel, Collective>>;

class Transformer {
 public:
  Transformer(const Job& job, uint32_t stage, bool decodes);

  Tensor activations() const;
  Tensor token_ids() const { return {{tokens_}, DataType::kInt64}; }
  Work forward() const;
  // The last microbatch also reduces the gradients.
  Work backward(bool is_last_microbatch) const;
  Work update() const;

 private:
  Kernel linear(uint32_t from, uint32_t to) const;
  void add_linear_gradients(uint32_t from, uint32_t to, Work& work) const;
  Kernel attention(bool is_gradient) const;
  void add_fusible(Kernel fused, Work& work) const;
  void add_feed_forward(Work& work) const;
  void add_tensor_reduction(Work& work) const;
  void add_reduced_linear(uint32_t from, Work& work) const;
  Tensor layer_parameters() const;
  bool is_last_stage() const { return stage_ + 1 == job_.pipeline_parallel; }

  const Job& job_;
  uint32_t stage_, tokens_;
  uint32_t heads_, feed_forward_, vocabulary_;  // This rank's share of each width.
};

}  // namespace npuprof::simulate
