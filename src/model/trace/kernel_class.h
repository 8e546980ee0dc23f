// What a kernel does, by its type. Versions and variants of one operation share a class.
#pragma once

#include <cstdint>
#include <string_view>

#include "model/trace/trace.h"

namespace npuprof::inline model {

enum class KernelClass : uint8_t {
  kOther,
  // These use the cube.
  kMatMul,
  kBatchMatMul,
  kConvolution,
  kAttention,
  // All that follow are simple enough to be fused with their neighbours.
  kCast,
  kLayout,  // It transposes, slices or copies.
  kBroadcast,
  kConcat,
  kFill,
  kAdd,
  kSub,
  kMul,
  kDiv,
  kNeg,
  kPow,
  kSqrt,
  kMean,  // Or a sum.
  kMax,
  kExp,
  kLog,
  kCos,
  kSin,
  kTanh,
  kSigmoid,
  kSilu,
  kGelu,
  kSoftmax,
  kLogSoftmax,
  kLikelihood,
  kDropout,
  kSelect,  // It compares, or chooses by a mask.
  kTriangle,
  kMoment,  // It updates one of an optimizer's averages.
  kAddcdiv,
  kElementwise,
};

KernelClass class_of_kernel(std::string_view type);

inline bool is_heavy(KernelClass kernel) {
  return kernel >= KernelClass::kMatMul && kernel <= KernelClass::kAttention;
}
inline bool is_fusible(KernelClass kernel) { return kernel >= KernelClass::kCast; }

// Returns kNone unless the type belongs to a backward pass or an optimizer.
TrainingPass pass_of_kernel(std::string_view type);

}  // namespace npuprof::inline model
