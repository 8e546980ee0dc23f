#include "analyse/overlap.h"

#include <algorithm>

#include "model/kernels.h"

namespace npuprof::inline analyse {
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

Column<Interval> communicating(const Profile& profile, const Device& device) {
  Column<Interval> spans;
  for (const Collective& each : profile.communication.collectives) {
    if (&profile.devices[each.device] == &device && profile.is_shown(each)) {
      spans.push_back({each.start_ns, each.end_ns});
    }
  }
  std::sort(spans.begin(), spans.end(),
            [](const Interval& a, const Interval& b) { return a.start_ns < b.start_ns; });
  Column<Interval> all;
  for (const Interval& span : spans) add_to_union(span, all);
  return all;
}

}  // namespace

Overlap analyse_overlap(const Profile& profile, const Device& device, bool truncates_durations,
                        bool fused_drivers_compute) {
  const Tasks& tasks = profile.tasks;
  const std::vector<uint8_t> is_outside = types_outside_span(profile.strings);
  const std::vector<OperatorRole> roles = operator_roles(profile);
  Overlap overlap;
  Column<Interval>& computing = overlap.of(Activity::kComputing);
  computing.reserve(device.end_task - device.first_task);
  Interval span{INT64_MAX, INT64_MIN};
  for (Row row = device.first_task; row < device.end_task; ++row) {
    const bool computes = tasks.op[row] != kNoRow &&
                          (roles[tasks.op[row]].counts_as_computing ||
                           (fused_drivers_compute && roles[tasks.op[row]].drives_fused_collective));
    if (!computes && is_outside[static_cast<size_t>(profile.launch_type_of(row))] != 0) continue;
    const bool is_shorter = truncates_durations && tasks.duration_rest[row] < 0;
    const Interval task{tasks.start_ns[row], tasks.end_ns[row] - (is_shorter ? 1 : 0)};
    span = {std::min(span.start_ns, task.start_ns), std::max(span.end_ns, task.end_ns)};
    if (computes) add_to_union(task, computing);
  }
  const Column<Interval>& communication = overlap.of(Activity::kCommunication) =
      communicating(profile, device);
  if (!communication.empty()) {
    span = {std::min(span.start_ns, communication.front().start_ns),
            std::max(span.end_ns, communication.back().end_ns)};
  }
  overlap.of(Activity::kExposedCommunication) = without(communication, computing);
  overlap.of(Activity::kFree) = without(without({span}, communication), computing);
  for (Column<Interval>& intervals : overlap.intervals) {
    std::erase_if(intervals, [](const Interval& each) { return each.end_ns <= each.start_ns; });
  }
  return overlap;
}

std::optional<Overlap> shown_overlap(const Profile& profile, const Device& device,
                                     const TimelineDialect& dialect) {
  Overlap overlap = analyse_overlap(profile, device, dialect.overlap_truncates_durations,
                                    dialect.uses_script_collectives);
  if (overlap.of(Activity::kComputing).empty() && overlap.of(Activity::kCommunication).empty() &&
      (dialect.overlap_needs_computing || overlap.of(Activity::kFree).empty())) {
    return std::nullopt;
  }
  return overlap;
}

}  // namespace npuprof::inline analyse
