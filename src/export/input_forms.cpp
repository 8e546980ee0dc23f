#include "export/input_forms.h"

#include "export/framework/cann_timeline.h"
#include "export/framework/outputs.h"
#include "export/torch/analysis_database.h"
#include "read/import/readers.h"

namespace npuprof::inline exporting {
namespace {

RankAnalysis analyse_recording(const Recording& recording, const Trace& trace) {
  RankAnalysis analysis;
  add_step_records(trace, analysis);
  std::vector<Step> steps;
  for (const TraceStep& step : trace.steps) {
    steps.push_back({step.id, step.span.start_ns, step.span.end_ns - 1});
  }
  const Transits transits(recording.profile(), trace.device);
  torch::add_communication_records(transits, steps, analysis);
  return analysis;
}

}  // namespace

RankAnalysis analysis_of(OpenInput& input, const Trace& trace) {
  if (input.recording() == nullptr) return input.exported_analysis(trace);
  RankAnalysis analysis = analyse_recording(*input.recording(), trace);
  input.read_job_metadata(analysis);
  return analysis;
}

std::vector<Layer> layers_of(OpenInput& input, std::span<const Trace> traces) {
  const Recording* recording = input.recording();
  if (recording == nullptr) return input.exported_layers(traces);
  return recording->has_framework() ? framework_layers(*recording)
                                    : cann_layers(*recording->profile(), kOwnTimeline);
}

}  // namespace npuprof::inline exporting
