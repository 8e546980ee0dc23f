// Why a job is slow, rank by rank. A report holds no reference to a trace.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "answers/diagnoses.h"
#include "answers/gaps.h"
#include "answers/kernel_groups.h"
#include "page/document.h"
#include "trace/trace.h"

namespace npuprof {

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
  Stretch span;
  TimeSplit split;
  size_t kernels, collectives, steps;
  StepOrigin step_origin;
  std::optional<RankDetails> details;
  std::string part = {};  // See Trace.
  std::vector<Lack> lacks = {};
  std::string run = {};  // Empty unless there are several.
};

RankReport report_rank(const Trace& trace, std::string path, bool with_details, Peaks given = {});

// A screen has the details of one rank, and a page those of all that have any.
Document report_document(std::span<const RankReport> ranks, Room room);
std::string report_json(std::span<const RankReport> ranks);

}  // namespace npuprof
