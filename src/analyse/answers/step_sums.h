// The time that each operator, call and collective takes in a step.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <string>

#include "analyse/gate/samples.h"
#include "base/say.h"

namespace npuprof::inline analyse {

struct PerStep {
  size_t steps = 0;
  double mean_ns = 0, variance = 0, mean_count = 0;
};

using TimesByName = absl::flat_hash_map<std::string, PerStep>;

// Kernels are also summed by the framework's operator and module, which a GPU has too. kCounter has
// the time for which each type of kernel kept each pipe busy.
enum class Aspect : uint8_t {
  kTotal,
  kOperator,
  kShape,
  kFrameworkOperator,
  kModule,
  kApi,
  kCollective,
  kCounter
};
inline constexpr size_t kAspects = 8;
// These name the rows of Aspect::kTotal.
inline constexpr const char* kStepTotal = to_say("step");
inline constexpr const char* kComputingTotal = to_say("computing");
inline constexpr const char* kExposedTotal = to_say("exposed communication");
inline constexpr const char* kIdleTotal = to_say("idle");

struct DiffSide {
  std::string path;
  uint32_t rank = 0;
  bool is_gpu = false;
  StepWork work;
  StepPhase phase = StepPhase::kNone;
  size_t steps = 0, warm_up = 0;  // Those that were measured, and those left out before them.
  int64_t start_ns = 0;
  std::optional<double> peak_bytes;
  std::array<TimesByName, kAspects> times;
};

// Measures the steps that comparable_steps returns, without their warm-up.
DiffSide measure_steps(const Trace& trace, std::string path,
                       std::optional<StepPhase> phase = std::nullopt);

}  // namespace npuprof::inline analyse
