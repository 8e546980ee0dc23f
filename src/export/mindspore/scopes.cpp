#include "export/mindspore/scopes.h"

#include <algorithm>
#include <vector>

#include "base/sort.h"

namespace npuprof::mindspore {
namespace {

constexpr size_t kDeepest = 128;

bool starts_at_top(std::string_view name) {
  return name.starts_with("Default") || name.starts_with("Gradients") ||
         name.starts_with("recompute_Default");
}

auto depth_of(std::string_view name) { return std::count(name.begin(), name.end(), '/'); }

}  // namespace

std::string_view scoped_name(std::string_view task, std::string_view launch) {
  if (const size_t colons = launch.rfind("::"); colons != std::string_view::npos) {
    launch.remove_prefix(colons + 2);
  }
  if (!starts_at_top(task) && !starts_at_top(launch)) return {};
  const std::string_view deeper = depth_of(launch) > depth_of(task) ? launch : task;
  return depth_of(deeper) > 0 ? deeper : std::string_view();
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
