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

void add_gaps(const Column<Stretch>& busy, Stretch span, Column<Stretch>& gaps) {
  gaps.reserve(busy.size() + 1);
  for (const Stretch& stretch : busy) {
    if (stretch.start_ns > span.start_ns) gaps.push_back({span.start_ns, stretch.start_ns});
    span.start_ns = stretch.end_ns;
  }
  if (span.end_ns > span.start_ns) gaps.push_back(span);
}

}  // namespace

Overlap analyse_overlap(const Profile& profile, const Device& device, bool truncates_durations) {
  const Tasks& tasks = profile.tasks;
  const std::vector<uint8_t> is_outside = types_outside_span(profile.strings);
  const std::vector<OperatorRole> roles = operator_roles(profile);
  Overlap overlap;
  Column<Stretch>& computing = overlap.of(Activity::kComputing);
  computing.reserve(device.end_task - device.first_task);
  Stretch span{INT64_MAX, INT64_MIN};
  for (Row row = device.first_task; row < device.end_task; ++row) {
    const bool computes = tasks.op[row] != kNoRow && roles[tasks.op[row]].counts_as_computing;
    if (!computes && is_outside[static_cast<size_t>(profile.launch_type_of(row))] != 0) continue;
    const bool is_shorter = truncates_durations && tasks.duration_rest[row] < 0;
    const Stretch task{tasks.start_ns[row], tasks.end_ns[row] - (is_shorter ? 1 : 0)};
    span = {std::min(span.start_ns, task.start_ns), std::max(span.end_ns, task.end_ns)};
    if (!computes) continue;
    if (computing.empty() || computing.back().end_ns < task.start_ns) {
      computing.push_back(task);
    } else {
      computing.back().end_ns = std::max(computing.back().end_ns, task.end_ns);
    }
  }
  add_gaps(computing, span, overlap.of(Activity::kFree));
  std::erase_if(computing, [](const Stretch& each) { return each.end_ns <= each.start_ns; });
  return overlap;
}

}  // namespace npuprof
