#include "analyse/advice.h"
#include "base/say.h"

#include <algorithm>

namespace npuprof::inline analyse {

std::vector<Advice> recording_advice(const Profile& profile, const RecordedOptions& on) {
  const auto any_operator = [&](auto has) {
    return std::any_of(profile.operators.begin(), profile.operators.end(), has);
  };
  const bool has_types =
      any_operator([](const Operator& op) { return op.type != StringId::kNotAvailable; });
  const bool has_shapes = any_operator([](const Operator& op) {
    return op.inputs.shapes != StringId::kNotAvailable ||
           op.outputs.shapes != StringId::kNotAvailable;
  });
  const bool has_l2_cache = std::any_of(profile.devices.begin(), profile.devices.end(),
                                        [](const Device& each) { return !each.l2_cache.empty(); });
  std::vector<Advice> advice;
  if (profile.calls.size() == 0 && !on.calls) {
    advice.push_back({to_say("host API calls"), "--ascendcl=on", "activities with NPU"});
  }
  if (profile.tasks.size() == 0 && !on.tasks) {
    advice.push_back({to_say("device tasks"), "--task-time=on", "activities with NPU"});
  }
  if (!has_types && !on.level1) {
    advice.push_back(
        {to_say("operator types (op_statistic)"), "--task-time=l1", "profiler_level=Level1"});
  }
  if (!has_shapes && !on.level1) {
    advice.push_back({to_say("tensor shapes of framework operators"), "--task-time=l1",
                      "profiler_level=Level1"});
  }
  if (profile.metrics.empty() && !on.core_counters) {
    advice.push_back({to_say("core counters"), "--ai-core=on --aic-mode=task-based",
                      "profiler_level=Level1, aic_metrics=PipeUtilization"});
  }
  if (!profile.communication.collectives.empty() && profile.communication.kinds.size() <= 1 &&
      !on.level1) {
    advice.push_back(
        {to_say("links and sizes of collectives"), "--task-time=l1", "profiler_level=Level1"});
  }
  if (!has_l2_cache && !on.l2_cache)
    advice.push_back({to_say("L2 cache counters"), "--l2=on", "l2_cache=True"});
  const auto any_device = [&](auto has) {
    return std::any_of(profile.devices.begin(), profile.devices.end(), has);
  };
  if (!on.device_memory &&
      !any_device([](const Device& each) { return !each.memory.samples.empty(); })) {
    advice.push_back(
        {to_say("device memory (npu_mem)"), "--sys-hardware-mem=on", "profile_memory=True"});
  }
  if (profile.memory.events.empty() && !on.task_memory) {
    advice.push_back(
        {to_say("allocations in graph mode"), "--task-memory=on", "profile_memory=True"});
  }
  if (!on.ai_cpu && !any_device([](const Device& each) { return !each.ai_cpu.kernels.empty(); })) {
    advice.push_back({to_say("phases of AI CPU kernels"), "--aicpu=on", "profiler_level=Level2"});
  }
  if (profile.marks.empty() && !on.marks)
    advice.push_back({to_say("marks and ranges"), "--msproftx=on", "mstx=True"});
  return advice;
}

}  // namespace npuprof::inline analyse
