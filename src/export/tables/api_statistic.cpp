#include <algorithm>

#include "base/distinct.h"
#include "export/tables/columns.h"
#include "export/tables/duration_statistics.h"
#include "export/tables/summaries.h"
#include "model/call_selection.h"

namespace npuprof::inline exporting {
namespace {

struct CallGroup {
  const CallKind* kind;  // Any of the group's.
  DurationStatistics durations;
};

std::vector<CallGroup> group_calls(const Profile& profile) {
  const Calls& calls = profile.calls;
  Distinct<std::pair<StringId, uint16_t>> keys;
  std::vector<Row> group_of;
  std::vector<CallGroup> groups;
  for (const CallKind& kind : calls.kinds) {
    group_of.push_back(keys.add({kind.name, kind.level}));
    if (group_of.back() == groups.size()) groups.push_back({&kind, {}});
  }
  const CallSelection selection =
      profile.dialect.summary.counts_calls_before_start
          ? CallSelection::all(calls)
          : CallSelection::ending_after(calls, profile.session.start_ns);
  for (size_t index = 0; index < selection.size(); ++index) {
    const Row row = selection[index];
    groups[group_of[calls.kind[row]]].durations.add(
        calls.end_ns[row] - calls.start_ns[row],
        calls.duration_rest.empty() ? 0 : calls.duration_rest[row]);
  }
  std::erase_if(groups, [](const CallGroup& group) { return group.durations.count() == 0; });
  const auto order = [&](const CallGroup& group) {
    return std::pair(profile.strings.view(group.kind->name), group.kind->level);
  };
  std::sort(groups.begin(), groups.end(),
            [&](const CallGroup& a, const CallGroup& b) { return order(a) < order(b); });
  return groups;
}

}  // namespace

Table api_statistic_table(const Profile& profile) {
  const bool names_device =
      profile.dialect.summary.call_statistics_belong_to_device && profile.devices.size() == 1;
  const Cell owner = names_device ? Cell(profile.devices.front().id) : Cell(Text("host"));
  std::vector<CallGroup> groups = group_calls(profile);
  const size_t count = groups.size();
  const StringPool& text = profile.strings;
  return make_table(
      "api_statistic", count, [groups = std::move(groups)](size_t index) { return groups[index]; },
      column("Device_id", [owner](const CallGroup&) { return owner; }),
      column("Level", [&](const CallGroup& group) { return text[group.kind->level_name]; }),
      column("API Name", [&](const CallGroup& group) { return text[group.kind->name]; }),
      column("Time(us)", [](const CallGroup& group) { return group.durations.total_us(); }),
      column("Count", [](const CallGroup& group) { return group.durations.count(); }),
      column("Avg(us)", [](const CallGroup& group) { return group.durations.mean_us(); }),
      column("Min(us)", [](const CallGroup& group) { return group.durations.least_us(); }),
      column("Max(us)", [](const CallGroup& group) { return group.durations.most_us(); }),
      column("Variance", [](const CallGroup& group) { return group.durations.variance_us2(); }));
}

}  // namespace npuprof::inline exporting
