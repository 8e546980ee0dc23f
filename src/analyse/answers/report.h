// Why a job is slow and what to change, rank by rank. A report holds no reference to a trace.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analyse/answers/host_activity.h"
#include "analyse/answers/kernel_groups.h"
#include "model/trace/forms.h"

namespace npuprof::inline analyse {

// The mean step of those that were played, as recorded and as an unchanged replay gives it.
struct ReplayCheck {
  double steps = 0, recorded_ns = 0, replayed_ns = 0;
};

struct RankDetails {
  size_t repetitions = 0, prefill_steps = 0, added_steps = 0;
  int64_t median_step_ns = 0;  // Or the median repetition.
  int64_t outside_steps_ns = 0;
  Peaks peaks;
  Utilisation utilisation;
  TimeByCause idle_ns{}, before_first_work_ns{};
  std::optional<ReplayCheck> replay;
  MemoryUse memory;  // Thinned out.

  AnswerTable findings, plan, steps, phases, layers, typical_layer, outside_layers, kernels_by_type,
      kernels_by_shape, kernels_by_phase, collectives, peers, gaps, modules, unanswered;
};

// The tables above, with their names in JSON.
struct ReportTable {
  std::string_view name;
  AnswerTable RankDetails::*table;
};
std::span<const ReportTable> report_tables();

struct RankReport {
  std::string path, chip;
  uint32_t rank, device;
  Interval span;
  TimeSplit split;
  size_t kernels, collectives, steps;
  StepOrigin step_origin;
  int64_t origin_ns;      // Times for people count from here.
  int64_t host_ahead_ns;  // See Trace, also for the next two.
  std::string part;
  std::vector<Lack> lacks;
  std::vector<Phrase> caveats;  // What a reader must know to take the figures rightly.
  std::optional<RankDetails> details = {};
  std::string run = {};  // Empty unless there are several.
};

RankReport report_rank(const Trace& trace, std::string path, bool with_details, Peaks given = {});

// The answers as SQL and Python offer them, without the report's limits on their lengths.
std::span<const TraceTable> answer_tables();

}  // namespace npuprof::inline analyse
