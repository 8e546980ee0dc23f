#include "read/link/launched_kernels.h"

#include <tbb/parallel_invoke.h>

#include <utility>

#include "base/sort.h"
#include "model/flows.h"

namespace npuprof::inline read {
namespace {

struct ArrowStart {
  uint64_t id;
  int64_t time_ns;
  uint32_t thread;
};

// By id.
Column<ArrowStart> arrow_starts(const Profile& profile, const TimelineDialect& dialect,
                                const FlowRules& rules) {
  const int64_t shift = shift_ns(dialect, profile.session);
  const OutgoingFlows outgoing(profile, rules, dialect.flows);
  Column<ArrowStart> starts;
  for (size_t index = 0; index < rules.shown_calls().size(); ++index) {
    const Row call = rules.shown_calls()[index];
    uint64_t scratch = 0;
    for (const uint64_t id : outgoing.of(call, scratch)) {
      starts.push_back(
          {id, profile.calls.start_ns[call] + shift, profile.calls.kind_of(call).thread});
    }
  }
  for (Row task = 0; dialect.flows == FlowStyle::kFromLaunch && task < profile.tasks.size();
       ++task) {
    if (const auto start = rules.start_of(task))
      starts.push_back({rules.incoming(task), start->time_ns + shift, start->thread});
  }
  sort_nearly_sorted(starts, [](const ArrowStart& a, const ArrowStart& b) { return a.id < b.id; });
  return starts;
}

// Until its launch is found, a kernel's `launch_ns` holds the id of its arrow.
uint64_t arrow_of(const LaunchedKernel& kernel) { return static_cast<uint64_t>(kernel.launch_ns); }

// By arrow, and then by start.
Column<LaunchedKernel> arrow_ends(const Profile& profile, const TimelineDialect& dialect,
                                  const FlowRules& rules) {
  Column<LaunchedKernel> kernels;
  const auto add = [&](uint64_t arrow, int64_t start_ns, int64_t duration_ns, StringId name,
                       EventRow event, bool is_on_cube_core) {
    if (arrow == 0 || (dialect.chosen && !is_shown_in(dialect.chosen->window, start_ns, 0))) return;
    kernels.push_back({static_cast<int64_t>(arrow), start_ns, duration_ns, profile.strings[name],
                       event, 0, is_on_cube_core});
  };
  const Tasks& tasks = profile.tasks;
  const std::optional<StringId> cube_core = profile.strings.find("AI_CORE");
  for (const Device& device : profile.devices) {
    const int64_t shift = shift_ns(dialect, device.session);
    for (Row task = device.first_task; task < device.end_task; ++task) {
      if (tasks.wraps_subtasks(task)) continue;
      add(rules.incoming(task), tasks.start_ns[task] + shift, tasks.duration_ns(task),
          shown_name_of(profile, task), {task, EventRow::kTask},
          profile.kernel_type_of(task) == cube_core);
    }
  }
  const Communication& all = profile.communication;
  for (Row row = 0; dialect.flows != FlowStyle::kPerTask && row < all.collectives.size(); ++row) {
    const Collective& each = all.collectives[row];
    if (!profile.is_shown(each)) continue;
    add(FlowRules::id_for_call(all.launches[each.launch].call),
        each.start_ns + shift_ns(dialect, profile.devices[each.device].session),
        each.end_ns - each.start_ns, each.name, {row, EventRow::kCollective}, false);
  }
  sort_nearly_sorted(kernels, [](const LaunchedKernel& a, const LaunchedKernel& b) {
    return std::pair(arrow_of(a), a.start_ns) < std::pair(arrow_of(b), b.start_ns);
  });
  return kernels;
}

}  // namespace

Column<LaunchedKernel> launched_kernels(const Profile& profile, const TimelineDialect& dialect) {
  const FlowRules rules(profile, dialect);
  Column<ArrowStart> starts;
  Column<LaunchedKernel> kernels;
  tbb::parallel_invoke([&] { starts = arrow_starts(profile, dialect, rules); },
                       [&] { kernels = arrow_ends(profile, dialect, rules); });
  size_t kept = 0;
  uint64_t last_arrow = 0;
  auto start = starts.begin();
  for (LaunchedKernel kernel : kernels) {
    const uint64_t arrow = arrow_of(kernel);
    const bool is_repeat = std::exchange(last_arrow, arrow) == arrow;
    while (start != starts.end() && start->id < arrow) ++start;
    if (start == starts.end() || start->id != arrow || is_repeat) continue;
    kernel.launch_ns = start->time_ns;
    kernel.launch_thread = start->thread;
    kernels[kept++] = kernel;
  }
  kernels.resize(kept);
  sort_nearly_sorted(kernels, [](const LaunchedKernel& a, const LaunchedKernel& b) {
    return a.launch_ns < b.launch_ns;
  });
  return kernels;
}

}  // namespace npuprof::inline read
