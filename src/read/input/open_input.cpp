#include "read/input/open_input.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "model/trace/coverage.h"
#include "model/trace/selection.h"
#include "read/import/readers.h"
#include "read/input/raw_trace.h"

namespace npuprof::inline read {
namespace {

constexpr size_t kMaxDevices = 64;

}  // namespace

OpenInput::OpenInput(Input input, const LoadOptions& options, Progress& progress)
    : input_(std::move(input)), options_(options) {
  try {
    if (input_.raw) load(options, progress);
  } catch (const NoStepMarks&) {
    load_inferred_steps(progress);
  } catch (const InputError& error) {
    if (options.steps.empty()) throw;
    // The marks may cover only some of the steps, as when a graph's replays have none.
    try {
      load_inferred_steps(progress);
    } catch (const InputError&) {
      throw error;
    }
  }
}

void OpenInput::load(const LoadOptions& options, Progress& progress) {
  recording_.reset();
  recording_ = std::make_unique<Recording>(input_.raw.value(), options, progress);
  health_ = recording_->health();
}

// The steps of the whole recording give a time, and the recording is loaded anew for that time.
void OpenInput::load_inferred_steps(Progress& progress) {
  load({}, progress);
  std::vector<Trace> whole = traces(Detail::kDevice);
  for (Trace& trace : whole) {
    narrow(trace);
    inferred_[trace.device] = {trace.steps, trace.repetitions, trace.step_origin};
  }
  const Interval window = common_window(whole).value();
  const int64_t origin_ns = recording_->profile()->session.start_ns;
  load({TimeRange{window.start_ns - origin_ns, window.end_ns - origin_ns}}, progress);
  if (whole.front().step_origin == StepOrigin::kMarked) return;
  health_.add_note("", say("has no step marks"),
                   say("steps are inferred from the order of its kernels"));
}

void OpenInput::narrow(Trace& trace) const {
  try {
    if (!options_.steps.empty()) keep_steps(options_.steps, trace);
    const TimeRange* time = options_.time();
    if (time == nullptr) return;
    // Old exports count time from the host's start, and their metadata from 1970.
    const std::optional<Interval>& session = input_.identity.session;
    const int64_t first_ns = first_event_ns(trace);
    const bool has_session = session && std::abs(session->start_ns - first_ns) < kMonthNs;
    const int64_t origin_ns = has_session ? session->start_ns : first_ns;
    keep_window({origin_ns + time->from_ns, origin_ns + time->to_ns}, trace);
  } catch (const InputError& error) {
    throw InputError(
        say("{}: {}{}", input_.path.native(), error.message(),
            health_.has_loss() ? say("; it is damaged, see `npuprof check`") : Phrase()));
  }
}

Trace OpenInput::read_raw_trace(TraceBuilder& builder) {
  read_recording(*recording_, builder);
  const auto inferred = inferred_.find(builder.start().device.value_or(0));
  if (inferred != inferred_.end()) {
    builder.trace.repetitions = inferred->second.repetitions;
    for (const TraceStep& step : inferred->second.steps)
      builder.mark_device_step(step.id, step.span);
  }
  Trace trace = export_reader_.finish(builder);
  if (inferred != inferred_.end()) trace.step_origin = inferred->second.origin;
  if (builder.wants(Detail::kContext)) trace.memory = read_raw_memory(*recording_, trace);
  return trace;
}

std::vector<Trace> OpenInput::traces(Detail detail, Definitions definitions) {
  const Interpretation* interpretation =
      definitions == Definitions::kOfAnswers ? &options_.interpretation : nullptr;
  const auto read = [&](TraceBuilder& builder) {
    if (recording_) return read_raw_trace(builder);
    return export_reader_.read_trace(builder, [&](Trace& trace) { narrow(trace); });
  };
  // The host's events tell where --time counts from, in an export that does not say.
  if (narrows_export() && !input_.identity.session) detail = std::max(detail, Detail::kAnswers);
  TraceBuilder first({detail, std::nullopt, interpretation});
  std::vector<Trace> traces;
  traces.push_back(read(first));
  for (const uint32_t device : first.other_devices()) {
    if (traces.size() == kMaxDevices) break;
    TraceBuilder builder({detail, device, interpretation});
    traces.push_back(read(builder));
  }
  const auto is_idle = [](const Trace& trace) { return trace.steps.empty(); };
  if (!std::ranges::all_of(traces, is_idle)) std::erase_if(traces, is_idle);
  if (traces.size() > 1) {
    for (Trace& trace : traces) trace.rank.reset();
  }
  const Trace& trace = traces.front();
  if (!trace.part.empty()) {
    export_reader_.note(say("is only a part of its recording ({})", trace.part),
                        say("what was not exported is missing here"));
  }
  if (recording_ || trace.window || !is_idle(trace) || !trace.calls.empty() ||
      !trace.operators.empty()) {
    return traces;
  }
  export_reader_.refuse_as_empty();
}

std::filesystem::path OpenInput::path_of(const Finding& finding) const {
  return finding.path.empty() ? input_.path : input_.path / finding.path;
}

void OpenInput::read_job_metadata(RankAnalysis& analysis) {
  const std::filesystem::path metadata = input_.path / "profiler_metadata.json";
  if (std::filesystem::exists(metadata)) export_reader_.read_metadata(metadata, true, analysis);
}

RankAnalysis OpenInput::exported_analysis(const Trace& trace) {
  RankAnalysis analysis = std::exchange(export_reader_.analysis(), {});
  if (trace.window) keep_records_of(trace, analysis);
  if (analysis.steps.empty()) add_step_records(trace, analysis);
  return analysis;
}

bool OpenInput::layers_need_traces() const {
  return !recording_ && (input_.exported.timeline.empty() || narrows_export());
}

}  // namespace npuprof::inline read
