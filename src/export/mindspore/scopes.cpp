#include "export/mindspore/scopes.h"

#include <algorithm>
#include <vector>

#include "base/sort.h"
#include "export/timeline/mark_layers.h"
#include "model/flows.h"

namespace npuprof::mindspore {
namespace {

constexpr size_t kDeepest = 128;

bool starts_at_top(std::string_view name) {
  return name.starts_with("Default") || name.starts_with("Gradients") ||
         name.starts_with("recompute_Default");
}

auto depth_of(std::string_view name) { return std::count(name.begin(), name.end(), '/'); }

// The name that gives a task its scopes, or nothing. `launch` is its framework range's, or empty.
std::string_view scoped_name(std::string_view task, std::string_view launch = {}) {
  if (const size_t colons = launch.rfind("::"); colons != std::string_view::npos) {
    launch.remove_prefix(colons + 2);
  }
  if (!starts_at_top(task) && !starts_at_top(launch)) return {};
  const std::string_view deeper = depth_of(launch) > depth_of(task) ? launch : task;
  return depth_of(deeper) > 0 ? deeper : std::string_view();
}

void add_scoped(int64_t start_ns, int64_t duration_ns, std::string_view name,
                Column<ScopedEvent>& events) {
  if (!name.empty()) events.push_back({start_ns, start_ns + duration_ns, name});
}

// MindSpore takes scopes from all that it shows on the first device's streams, marks included.
void add_first_device(const HostActivity& host, const Profile& profile,
                      const TimelineDialect& dialect, const Links& kernel_links,
                      Column<ScopedEvent>& events) {
  const auto device = std::ranges::find_if(
      profile.devices, [](const Device& each) { return each.first_task < each.end_task; });
  if (device == profile.devices.end()) return;
  const auto add = [&, shift = shift_ns(dialect, device->session)](
                       int64_t start_ns, int64_t duration_ns, std::string_view name) {
    if (!dialect.chosen || is_shown_in(dialect.chosen->window, start_ns + shift, duration_ns))
      add_scoped(start_ns + shift, duration_ns, name, events);
  };
  const Tasks& tasks = profile.tasks;
  Column<StringId> launches(tasks.size(), StringId::kEmpty);
  for (const Link& link : kernel_links) {
    if (link.event.kind == EventRow::kTask) launches[link.event.row] = host.ranges[link.range].name;
  }
  for (Row task = device->first_task; task < device->end_task; ++task) {
    if (tasks.wraps_subtasks(task)) continue;
    add(tasks.start_ns[task], tasks.duration_ns(task),
        scoped_name(profile.strings.view(shown_name_of(profile, task)),
                    host.strings.view(launches[task])));
  }
  if (dialect.sets_device_marks_apart) return;
  for (const DeviceMark& mark : shown_marks(*device)) {
    add(mark.time_ns, mark.end_ns - mark.time_ns, scoped_name(profile.strings.view(mark.message)));
  }
}

}  // namespace

Column<ScopedEvent> scoped_events(const HostActivity& host, const Profile* profile,
                                  const TimelineDialect& dialect, const Links& kernel_links) {
  Column<ScopedEvent> events;
  if (profile != nullptr) add_first_device(host, *profile, dialect, kernel_links, events);
  for (const CpuOperator& op : host.cpu_operators) {
    add_scoped(op.start_ns, op.duration_ns, scoped_name(host.strings.view(op.name)), events);
  }
  return events;
}

Column<Scope> merge_scopes(Column<ScopedEvent> events) {
  sort_nearly_sorted(events, [](auto& a, auto& b) { return a.start_ns < b.start_ns; });
  Column<Scope> scopes;
  std::vector<size_t> latest;  // The last scope at each depth.
  for (const ScopedEvent& event : events) {
    if (!latest.empty() && event.start_ns < scopes[latest.front()].end_ns) continue;
    std::string_view rest = event.name;
    bool continues = true;
    for (uint32_t depth = 0; depth < kDeepest; ++depth) {
      const size_t slash = rest.find('/');
      if (slash == std::string_view::npos) break;
      const std::string_view name = rest.substr(0, slash);
      rest.remove_prefix(slash + 1);
      continues = continues && depth < latest.size() && scopes[latest[depth]].name.view() == name;
      if (continues) {
        scopes[latest[depth]].end_ns = event.end_ns;
        continue;
      }
      if (depth == latest.size()) latest.emplace_back();
      latest[depth] = scopes.size();
      scopes.push_back({event.start_ns, event.end_ns, Text(name), depth});
    }
  }
  return scopes;
}

}  // namespace npuprof::mindspore
