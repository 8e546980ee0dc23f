// Why a job is slow, rank by rank. A report holds no reference to a trace.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analyse/answers/diagnoses.h"
#include "analyse/answers/gaps.h"
#include "analyse/answers/kernel_groups.h"
#include "model/trace/trace.h"

namespace npuprof::inline analyse {

struct CollectiveGroup {
  std::string type;
  size_t count = 0;
  double total_ns = 0, bytes = 0;
};

struct RankDetails {
  std::vector<TraceStep> steps;  // The first few hundred.
  size_t prefill_steps = 0;
  int64_t median_step_ns = 0;
  std::vector<LayerRun> layers;
  Peaks peaks;
  std::vector<KernelGroup> by_type, by_shape;
  std::vector<CollectiveGroup> collective_types;
  Gaps gaps;
  MemoryUse memory;  // Thinned out.
  std::vector<Diagnosis> diagnoses;
  std::vector<Unanswered> unanswered;
};

struct RankReport {
  std::string path, chip;
  uint32_t rank, device;
  Interval span;
  TimeSplit split;
  size_t kernels, collectives, steps;
  StepOrigin step_origin;
  std::optional<RankDetails> details;
  std::string part = {};  // See Trace.
  std::vector<Lack> lacks = {};
  std::string run = {};  // Empty unless there are several.
};

RankReport report_rank(const Trace& trace, std::string path, bool with_details, Peaks given = {});

}  // namespace npuprof::inline analyse
