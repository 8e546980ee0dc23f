#include "analysis/overlap.h"

#include <algorithm>

#include "analysis/kernels.h"

namespace npuprof {
namespace {

// Tasks of these types do not widen the time that is analysed. Kernels count only as computing.
std::vector<uint8_t> types_outside_span(const StringPool& strings) {
  constexpr std::array<std::string_view, 7> kTypes = {
      "KERNEL_AICORE", "KERNEL_AIVEC",     "KERNEL_MIX_AIC",   "KERNEL_MIX_AIV",
      "FFTS_PLUS",     "PROFILING_ENABLE", "PROFILING_DISABLE"};
  std::vector<uint8_t> is_outside(strings.size());
  for (const std::string_view type : kTypes) {
    if (const auto id = strings.find(type)) is_outside[static_cast<size_t>(*id)] = 1;
  }
  return is_outside;
}

// Stretches must come in order of start.
void add_to_union(Stretch stretch, Column<Stretch>& all) {
  if (all.empty() || all.back().end_ns < stretch.start_ns) {
    all.push_back(stretch);
  } else {
    all.back().end_ns = std::max(all.back().end_ns, stretch.end_ns);
  }
}

Column<Stretch> without(const Column<Stretch>& stretches, const Column<Stretch>& holes) {
  Column<Stretch> rest;
  rest.reserve(stretches.size() + holes.size());
  auto hole = holes.begin();
  for (Stretch stretch : stretches) {
    for (; hole != holes.end() && hole->start_ns < stretch.end_ns; ++hole) {
      if (hole->start_ns > stretch.start_ns) rest.push_back({stretch.start_ns, hole->start_ns});
      stretch.start_ns = std::max(stretch.start_ns, hole->end_ns);
      if (hole->end_ns > stretch.end_ns) break;
    }
    if (stretch.end_ns > stretch.start_ns) rest.push_back(stretch);
  }
  return rest;
}

Column<Stretch> communicating(const Profile& profile, const Device& device) {
  Column<Stretch> spans;
  for (const Collective& each : profile.communication.collectives) {
    if (&profile.devices[each.device] == &device && profile.is_shown(each)) {
      spans.push_back({each.start_ns, each.end_ns});
    }
  }
  std::sort(spans.begin(), spans.end(),
            [](const Stretch& a, const Stretch& b) { return a.start_ns < b.start_ns; });
  Column<Stretch> all;
  for (const Stretch& span : spans) add_to_union(span, all);
  return all;
}

}  // namespace

Overlap analyse_overlap(const Profile& profile, const Device& device, bool truncates_durations,
                        bool fused_drivers_compute) {
  const Tasks& tasks = profile.tasks;
  const std::vector<uint8_t> is_outside = types_outside_span(profile.strings);
  const std::vector<OperatorRole> roles = operator_roles(profile);
  Overlap overlap;
  Column<Stretch>& computing = overlap.of(Activity::kComputing);
  computing.reserve(device.end_task - device.first_task);
  Stretch span{INT64_MAX, INT64_MIN};
  for (Row row = device.first_task; row < device.end_task; ++row) {
    const bool computes = tasks.op[row] != kNoRow &&
                          (roles[tasks.op[row]].counts_as_computing ||
                           (fused_drivers_compute && roles[tasks.op[row]].drives_fused_collective));
    if (!computes && is_outside[static_cast<size_t>(profile.launch_type_of(row))] != 0) continue;
    const bool is_shorter = truncates_durations && tasks.duration_rest[row] < 0;
    const Stretch task{tasks.start_ns[row], tasks.end_ns[row] - (is_shorter ? 1 : 0)};
    span = {std::min(span.start_ns, task.start_ns), std::max(span.end_ns, task.end_ns)};
    if (computes) add_to_union(task, computing);
  }
  const Column<Stretch>& communication = overlap.of(Activity::kCommunication) =
      communicating(profile, device);
  if (!communication.empty()) {
    span = {std::min(span.start_ns, communication.front().start_ns),
            std::max(span.end_ns, communication.back().end_ns)};
  }
  overlap.of(Activity::kExposedCommunication) = without(communication, computing);
  overlap.of(Activity::kFree) = without(without({span}, communication), computing);
  for (Column<Stretch>& stretches : overlap.stretches) {
    std::erase_if(stretches, [](const Stretch& each) { return each.end_ns <= each.start_ns; });
  }
  return overlap;
}

}  // namespace npuprof
