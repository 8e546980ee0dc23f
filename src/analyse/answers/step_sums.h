// The time that each operator, call and collective takes in a step.
#pragma once

#include <array>
#include <map>
#include <string>

#include "model/trace/trace.h"

namespace npuprof::inline analyse {

struct PerStep {
  size_t steps = 0;
  double mean_ns = 0, variance = 0, mean_count = 0;
};

// Kernels are also summed by the framework's operator that launched them, which a GPU has too.
enum class Aspect : uint8_t { kTotal, kOperator, kShape, kFrameworkOperator, kApi, kCollective };
inline constexpr size_t kAspects = 6;
// These name two of the rows of Aspect::kTotal.
inline constexpr const char* kStepTotal = "step";
inline constexpr const char* kComputingTotal = "computing";

struct DiffSide {
  std::string path;
  uint32_t rank = 0;
  bool is_gpu = false, has_steps = false;
  size_t steps = 0;
  std::array<std::map<std::string, PerStep>, kAspects> times;
};

// Measures only the steps that comparable_steps returns.
DiffSide measure_steps(const Trace& trace, std::string path);

}  // namespace npuprof::inline analyse
