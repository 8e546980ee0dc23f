#include "model/trace/kernel_class.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "base/split.h"
#include "base/take.h"
#include "model/trace/names.h"

namespace npuprof::inline model {
namespace {

using enum KernelClass;

// The types are without their version, such as "V2".
constexpr auto kSimpleTypes = std::to_array<std::pair<KernelClass, std::string_view>>(
    {{kCast, "Cast"},
     {kLayout,
      "Transpose TransData Slice StridedSlice StridedSliceGrad AsStrided Split SplitV TensorMove "
      "ViewCopy Identity Contiguous Unpack"},
     {kBroadcast, "BroadcastTo Expand Tile RepeatInterleave"},
     {kConcat, "Concat Pack Cat"},
     {kFill, "Fill Fills OnesLike ZerosLike MemSet Range"},
     {kAdd, "Add Adds AddN Axpy BiasAdd AddExt"},
     {kSub, "Sub Subs SubExt"},
     {kMul, "Mul Muls"},
     {kDiv, "Div Divs RealDiv Reciprocal"},
     {kNeg, "Neg"},
     {kPow, "Pow Pows Power Square SquaredDifference"},
     {kSqrt, "Sqrt Rsqrt"},
     {kMean, "ReduceMean ReduceSum Mean MeanExt SquareSum"},
     {kMax, "ReduceMax ArgMaxWithValue"},
     {kExp, "Exp"},
     {kLog, "Log"},
     {kCos, "Cos"},
     {kSin, "Sin"},
     {kTanh, "Tanh Erf"},
     {kSigmoid, "Sigmoid"},
     {kSilu, "Swish Silu SiLU"},
     {kGelu, "Gelu GeLU FastGelu"},
     {kSoftmax, "Softmax"},
     {kLogSoftmax, "LogSoftmax"},
     {kLikelihood, "NLLLoss"},
     {kDropout, "DropOutDoMask DropOutGenMask DSAGenBitMask Dropout"},
     {kSelect,
      "Select MaskedFill Equal NotEqual Less LessEqual Greater GreaterEqual LogicalNot LogicalAnd "
      "LogicalOr"},
     {kTriangle, "Triu Tril"},
     {kMoment, "Lerp Addcmul"},
     {kAddcdiv, "Addcdiv"},
     {kElementwise, "Abs Relu Maximum Minimum ClipByValue Floor Round Sign Softplus LeakyRelu"}});

// "ForeachMulScalarV2" does what "Mul" does, and "ConcatD" what "Concat" does.
std::string_view without_variant(std::string_view type) {
  const auto drop = [&](std::string_view suffix) {
    if (type.size() > suffix.size() && type.ends_with(suffix)) type.remove_suffix(suffix.size());
  };
  drop("D");
  for (const char* version : {"V1", "V2", "V3", "V4"}) drop(version);
  if (take_prefix(type, "Foreach")) {
    for (const char* operand : {"List", "Scalar"}) drop(operand);
  }
  return type;
}

}  // namespace

KernelClass class_of_kernel(std::string_view type) {
  static const auto simple = [] {
    absl::flat_hash_map<std::string_view, KernelClass> all;
    for (const auto& [kernel, types] : kSimpleTypes) {
      for (const std::string_view each : split(types, ' ')) all[each] = kernel;
    }
    return all;
  }();
  if (const auto found = simple.find(without_variant(type)); found != simple.end())
    return found->second;
  if (mentions_any(type, {"attention", "flash_fwd", "flash_bwd", "fmha"})) return kAttention;
  if (mentions(type, "BatchMatMul")) return kBatchMatMul;
  if (mentions_any(type, {"matmul", "gemm", "Cijk_", "nvjet"})) return kMatMul;
  return mentions_any(type, {"Conv2D", "Conv3D", "convol", "scudnn"}) ? kConvolution : kOther;
}

TrainingPass pass_of_kernel(std::string_view type) {
  const bool updates = type.starts_with("Apply") && !type.starts_with("ApplyRotary") &&
                       !type.starts_with("ApplyTopK");
  if (updates || type.starts_with("Adam") || mentions(type, "Addcdiv") || type == "SGD")
    return TrainingPass::kOptimizer;
  const bool is_gradient = type.find("Grad") != std::string_view::npos ||
                           mentions_any(type, {"backward", "backprop", "_bwd", "wgrad", "dgrad"});
  return is_gradient ? TrainingPass::kBackward : TrainingPass::kNone;
}

}  // namespace npuprof::inline model
