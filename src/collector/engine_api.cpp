// How the graph engine starts and stops profiling.
#include <npuprof/collector.h>

#include <cstdlib>
#include <span>

#include "collector/control.h"
#include "collector/modules.h"
#include "collector/text.h"

namespace npuprof::collector {
namespace {

constexpr std::string_view kOptionsSetting = "ge.exec.profilingOptions";
constexpr std::string_view kJobSetting = "ge.exec.jobId";
constexpr std::string_view kUsualOptions =
    R"({"output":"./","training_trace":"on","task_trace":"on","hccl":"on","aicpu":"on",)"
    R"("aic_metrics":"PipeUtilization","msproftx":"off"})";

// Under the mutex of the control. The names are interned, so they stay valid.
struct TrainingTrace {
  bool is_on = false;
  const char* forward = "";
  const char* backward = "";
} training_trace;

using Settings = std::span<const NpuprofSetting>;

std::string_view or_empty(const char* text) { return text == nullptr ? "" : text; }

std::string_view setting(Settings settings, std::string_view name) {
  for (const NpuprofSetting& each : settings) {
    if (or_empty(each.name) == name) return or_empty(each.value);
  }
  return "";
}

struct Choice {
  std::string_view source, options;
};

std::optional<Choice> choose_options(Settings settings) {
  const std::string_view explicit_options = setting(settings, kOptionsSetting);
  if (setting(settings, "ge.exec.profilingMode") == "1" && !explicit_options.empty()) {
    return Choice{kOptionsSetting, explicit_options};
  }
  if (or_empty(std::getenv("PROFILING_MODE")) != "true") return std::nullopt;
  const std::string_view inherited = or_empty(std::getenv("PROFILING_OPTIONS"));
  return Choice{"PROFILING_OPTIONS", inherited.empty() ? kUsualOptions : inherited};
}

TrainingTrace read_training_trace(JsonObject options) {
  const std::string& value = options["training_trace"].text;
  if (value.empty()) return {};
  if (value != "on") {
    throw UsageError(
        concat("training_trace: \"", value, "\" is not allowed; give on, or leave it out"));
  }
  const auto point = [&](const char* name) {
    const std::string& text = options[name].text;
    return text.empty() ? "" : names().text_of(names().hash(text));
  };
  return {true, point("fp_point"), point("bp_point")};
}

}  // namespace
}  // namespace npuprof::collector

using namespace npuprof::collector;  // NOLINT(google-build-using-namespace)

int32_t npuprofEngineStart(const NpuprofSetting* settings, size_t count, ProfCommandHandle handle) {
  // It registers first and apart, so that it hears of a recording under way before that one ends.
  int32_t result =
      handle == nullptr ? MSPROF_ERROR_NONE : MsprofRegisterCallback(kEngineModule, handle);
  if (result != MSPROF_ERROR_NONE) return result;
  const int32_t code = controlled(kMsprofCodes, [&](Control& /*control*/) {
    const Settings given(settings, settings == nullptr ? 0 : count);
    const std::optional<Choice> choice = choose_options(given);
    MsprofGeOptions engine{};
    TrainingTrace trace;
    if (choice) {
      const std::string_view job = setting(given, kJobSetting);
      require_length(choice->source, choice->options, sizeof engine.options - 1);
      require_length(kJobSetting, job, sizeof engine.jobId - 1);
      trace = read_training_trace(parse_options(choice->source, choice->options));
      choice->options.copy(engine.options, sizeof engine.options - 1);
      job.copy(engine.jobId, sizeof engine.jobId - 1);
    }
    // The engine's callback asks for it as the recording starts.
    training_trace = trace;
    result = choice ? MsprofInit(MSPROF_CTRL_INIT_GE_OPTIONS, &engine, sizeof engine)
                    : MsprofInit(MSPROF_CTRL_INIT_DYNA, nullptr, 0);
    if (result != MSPROF_ERROR_NONE) training_trace = {};
  });
  return code != MSPROF_ERROR_NONE ? code : result;
}

int32_t npuprofEngineStop() {
  return controlled(kMsprofCodes, [](Control& control) {
    training_trace = {};
    control.finalize();
  });
}

bool npuprofEngineTrainingTrace(const char** fp_point, const char** bp_point) {
  TrainingTrace trace;
  controlled_at_once(kMsprofCodes, [&](Control& /*control*/) { trace = training_trace; });
  if (fp_point != nullptr) *fp_point = trace.forward;
  if (bp_point != nullptr) *bp_point = trace.backward;
  return trace.is_on;
}
