#include "simulate/transformer.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace npuprof::simulate {
namespace {

// The widths of a model of seven billion parameters.
constexpr uint32_t kHidden = 4096;
constexpr uint32_t kFeedForward = 11008;
constexpr uint32_t kVocabulary = 32000;
constexpr uint32_t kSequence = 2048;
constexpr uint32_t kDecodeBatch = 16;

constexpr uint64_t kOperationsPerNs = 250'000;
constexpr uint64_t kBytesPerNs = 1'000;

uint64_t total_bytes(const std::vector<Tensor>& tensors) {
  uint64_t bytes = 0;
  for (const Tensor& tensor : tensors) bytes += tensor.bytes();
  return bytes;
}

Kernel on_vector_cores(const std::string& type, std::vector<Tensor> inputs, Tensor output,
                       std::vector<std::string> fuses = {}) {
  return {"aclnn" + type,      type, Core::kVector,   std::move(inputs),
          {std::move(output)}, 0,    std::move(fuses)};
}

Kernel matrix_product(uint32_t rows, uint32_t inner, uint32_t columns) {
  return {"aclnnMm",           "MatMulV2",
          Core::kCube,         {{{rows, inner}}, {{inner, columns}}},
          {{{rows, columns}}}, uint64_t{2} * rows * inner * columns};
}

// The kernels of a model that spells the operator out in plain PyTorch.
std::vector<Kernel> spelled_out(const Kernel& fused) {
  const Tensor x = fused.outputs.front();
  const Tensor exact{x.shape, DataType::kFloat}, rows{{x.shape[0], 1}, DataType::kFloat};
  const Tensor half{{x.shape[0], x.shape[1] / 2}};
  const auto each = on_vector_cores;
  if (fused.type == "RmsNorm") {
    return {each("Cast", {x}, exact, {}),          each("Pows", {exact}, exact, {}),
            each("ReduceMean", {exact}, rows, {}), each("Add", {rows}, rows, {}),
            each("Rsqrt", {rows}, rows, {}),       each("Mul", {exact, rows}, exact, {}),
            each("Cast", {exact}, x, {}),          each("Mul", {x, fused.inputs.back()}, x, {})};
  }
  if (fused.type == "RotaryMul") {
    return {each("Mul", {x, x}, x, {}),    each("Slice", {half}, half, {}),
            each("Neg", {half}, half, {}), each("ConcatD", {half, half}, x, {}),
            each("Mul", {x, x}, x, {}),    each("Add", {x, x}, x, {})};
  }
  return {each("Swish", {x}, x, {}), each("Mul", {x, x}, x, {})};
}

// Names the kernels that `work` has gained since it had `first` items.
void name_scope(const std::string& scope, size_t first, Work& work) {
  for (size_t index = first; index < work.size(); ++index) {
    if (auto* kernel = std::get_if<Kernel>(&work[index])) {
      kernel->scope = fmt::format("{}/{}_{}", scope, kernel->type, index - first);
    }
  }
}

}  // namespace

uint64_t Tensor::elements() const {
  return std::accumulate(shape.begin(), shape.end(), uint64_t{1}, std::multiplies<>());
}

uint64_t Tensor::bytes() const {
  return elements() * (type == DataType::kBfloat16 ? 2 : type == DataType::kFloat ? 4 : 8);
}

uint64_t Kernel::input_bytes() const { return total_bytes(inputs); }
uint64_t Kernel::output_bytes() const { return total_bytes(outputs); }

int64_t Kernel::typical_ns() const {
  const uint64_t least_ns = core == Core::kCpu ? 60'000 : 1'500;
  return static_cast<int64_t>(least_ns + std::max(operations / kOperationsPerNs,
                                                  (input_bytes() + output_bytes()) / kBytesPerNs));
}

Transformer::Transformer(const Job& job, uint32_t stage, bool decodes)
    : job_(job),
      stage_(stage),
      tokens_(decodes ? kDecodeBatch : kSequence),
      heads_(kHidden / job.tensor_parallel),
      feed_forward_(kFeedForward / job.tensor_parallel),
      vocabulary_(kVocabulary / job.tensor_parallel) {}

Tensor Transformer::activations() const { return {{tokens_, kHidden}}; }

Tensor Transformer::layer_parameters() const { return {{4 * heads_ + 3 * feed_forward_, kHidden}}; }

Kernel Transformer::linear(uint32_t from, uint32_t to) const {
  return matrix_product(tokens_, from, to);
}

void Transformer::add_linear_gradients(uint32_t from, uint32_t to, Work& work) const {
  work.emplace_back(matrix_product(tokens_, to, from));
  work.emplace_back(matrix_product(from, tokens_, to));
}

Kernel Transformer::attention(bool is_gradient) const {
  const std::string type = tokens_ == kDecodeBatch ? "IncreFlashAttention"
                           : is_gradient           ? "FlashAttentionScoreGrad"
                                                   : "FlashAttentionScore";
  const Tensor queries{{tokens_, heads_}};
  const Tensor keys{{kSequence, heads_}};
  Kernel kernel{"aclnn" + type, type,
                Core::kMixed,   {queries, keys, keys},
                {queries},      uint64_t{is_gradient ? 20U : 8U} * tokens_ * kSequence * heads_};
  if (is_gradient) {
    kernel.inputs.push_back(queries);
    kernel.outputs.insert(kernel.outputs.end(), {keys, keys});
  }
  return kernel;
}

void Transformer::add_tensor_reduction(Work& work) const {
  if (job_.tensor_parallel == 1) return;
  work.emplace_back(Collective{Collective::kAllReduce, Collective::kTensorGroup, activations()});
}

void Transformer::add_reduced_linear(uint32_t from, Work& work) const {
  Kernel product = linear(from, kHidden);
  if (job_.collectives != Collectives::kFused) {
    work.emplace_back(std::move(product));
    add_tensor_reduction(work);
    return;
  }
  product.api = "aclnnMatmulAllReduce";
  product.type = "MatmulAllReduce";
  product.core = Core::kMixed;
  work.emplace_back(Collective{Collective::kAllReduce, Collective::kTensorGroup, activations(),
                               true, std::move(product)});
}

void Transformer::add_fusible(Kernel fused, Work& work) const {
  if (!job_.is_unfused) return void(work.emplace_back(std::move(fused)));
  for (Kernel& kernel : spelled_out(fused)) work.emplace_back(std::move(kernel));
}

void Transformer::add_feed_forward(Work& work) const {
  const Kernel activation = on_vector_cores("SwiGlu", {{{tokens_, 2 * feed_forward_}}},
                                            {{tokens_, feed_forward_}}, {"Split", "Swish", "Mul"});
  if (!job_.has_experts) {
    work.emplace_back(linear(kHidden, 2 * feed_forward_));
    add_fusible(activation, work);
    return add_reduced_linear(feed_forward_, work);
  }
  const auto exchange = [&](const std::string& type) {
    Kernel kernel = on_vector_cores(type, {activations()}, activations());
    kernel.meets_stage = true;
    work.emplace_back(std::move(kernel));
  };
  const auto grouped = [&](uint32_t from, uint32_t to) {
    Kernel kernel = linear(from, to);
    kernel.api = "aclnnGroupedMatmulV4";
    kernel.type = "GroupedMatmul";
    work.emplace_back(std::move(kernel));
  };
  exchange("MoeDistributeDispatchV2");
  grouped(kHidden, 2 * feed_forward_);
  add_fusible(activation, work);
  grouped(feed_forward_, kHidden);
  exchange("MoeDistributeCombineV2");
}

Work Transformer::forward() const {
  const Tensor x = activations();
  const Tensor scale{{kHidden}};
  const Tensor heads{{tokens_, heads_}};
  const Tensor logits{{tokens_, vocabulary_}};
  const Kernel norm = on_vector_cores("RmsNorm", {x, scale}, x, {"Pow", "Mean", "Rsqrt", "Mul"});
  Work work;
  if (stage_ == 0) {
    work.emplace_back(Kernel{"aclnnNonzero", "NonZero", Core::kCpu, {token_ids()}, {token_ids()}});
    work.emplace_back(on_vector_cores("GatherV2", {{{vocabulary_, kHidden}}, token_ids()}, x));
    name_scope("embedding", 0, work);
  }
  for (uint32_t layer = 0; layer < job_.layers; ++layer) {
    const size_t first = work.size();
    add_fusible(norm, work);
    work.emplace_back(linear(kHidden, 3 * heads_));
    add_fusible(on_vector_cores("RotaryMul", {heads, heads}, heads), work);
    work.emplace_back(attention(false));
    add_reduced_linear(heads_, work);
    work.emplace_back(on_vector_cores("Add", {x, x}, x));
    add_fusible(norm, work);
    add_feed_forward(work);
    work.emplace_back(on_vector_cores("Add", {x, x}, x));
    name_scope(fmt::format("layers.{}", stage_ * job_.layers + layer), first, work);
  }
  if (is_last_stage()) {
    const size_t first = work.size();
    const Tensor exact_logits{logits.shape, DataType::kFloat};
    add_fusible(norm, work);
    work.insert(work.end(),
                {linear(kHidden, vocabulary_), on_vector_cores("Cast", {logits}, exact_logits),
                 on_vector_cores("SoftmaxV2", {exact_logits}, exact_logits)});
    name_scope("head", first, work);
  }
  return work;
}

Work Transformer::backward(bool is_last_microbatch) const {
  const Tensor x = activations();
  const Kernel norm = on_vector_cores("RmsNormGrad", {x, x, {{kHidden}}}, x);
  Work work;
  if (is_last_stage()) add_linear_gradients(kHidden, vocabulary_, work);
  name_scope("gradients/head", 0, work);
  for (uint32_t layer = job_.layers; layer-- > 0;) {
    const size_t first = work.size();
    add_linear_gradients(feed_forward_, kHidden, work);
    work.emplace_back(on_vector_cores("SwiGluGrad", {{{tokens_, feed_forward_}}},
                                      {{tokens_, 2 * feed_forward_}}));
    add_linear_gradients(kHidden, 2 * feed_forward_, work);
    add_tensor_reduction(work);
    work.insert(work.end(), {norm, on_vector_cores("Add", {x, x}, x)});
    add_linear_gradients(heads_, kHidden, work);
    work.emplace_back(attention(true));
    add_linear_gradients(kHidden, 3 * heads_, work);
    add_tensor_reduction(work);
    work.insert(work.end(), {norm, on_vector_cores("Add", {x, x}, x)});
    if (is_last_microbatch && job_.data_parallel() > 1) {
      work.emplace_back(Collective{Collective::kReduceScatter, Collective::kDataGroup,
                                   layer_parameters(), false});
    }
    name_scope(fmt::format("gradients/layers.{}", stage_ * job_.layers + layer), first, work);
  }
  return work;
}

// Each rank of a data group updates its share of the parameters, and then all gather them.
Work Transformer::update() const {
  const auto share = static_cast<uint32_t>(layer_parameters().elements() / job_.data_parallel());
  const Tensor state{{share}, DataType::kFloat};
  Work work;
  for (uint32_t layer = 0; layer < job_.layers; ++layer) {
    work.emplace_back(on_vector_cores("ApplyAdamW", {state, state, state, {{share}}}, state));
    if (job_.data_parallel() > 1) {
      work.emplace_back(
          Collective{Collective::kAllGather, Collective::kDataGroup, layer_parameters(), false});
    }
  }
  name_scope("optimizer", 0, work);
  return work;
}

}  // namespace npuprof::simulate
