#include "model/collective_names.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace npuprof::inline model {

StringId name_collective(StringId launch_name, StringId group_hash, int64_t place, uint32_t run,
                         StringPool& strings) {
  const std::string_view hash = strings.view(group_hash);
  return strings.intern(fmt::format("{}_{}_{}_{}", strings.view(launch_name),
                                    hash.substr(hash.size() - std::min<size_t>(hash.size(), 3)),
                                    place, run));
}

bool is_counted_apart(const Collective& collective, const Profile& profile) {
  const StringId name = profile.communication.launches[collective.launch].name;
  return collective.is_fused ||
         profile.strings.view(name).find("AicpuKernel") != std::string_view::npos;
}

void name_collectives(Row first, Row end, Profile& profile) {
  Communication& all = profile.communication;
  StringPool& strings = profile.strings;
  Column<Row> order = select_rows(first, end, [](Row /*row*/) { return true; });
  std::stable_sort(order.begin(), order.end(), [&](Row a, Row b) {
    return all.launches[all.collectives[a].launch].call <
           all.launches[all.collectives[b].launch].call;
  });
  struct Count {
    int64_t place = -1;
    Row launch = kNoRow;
  };
  absl::flat_hash_map<std::pair<StringId, bool>, Count> counts;
  std::vector<uint32_t> runs(all.launches.size());
  for (const Row row : order) {
    Collective& collective = all.collectives[row];
    const CollectiveLaunch& launch = all.launches[collective.launch];
    Count& count = counts[{collective.group_hash, is_counted_apart(collective, profile)}];
    const bool is_recorded =
        collective.start_ns > profile.devices[collective.device].session.start_ns;
    if (is_recorded && std::exchange(count.launch, collective.launch) != collective.launch) {
      count.place = launch.place == kNoRow ? count.place + 1 : launch.place;
    }
    collective.name =
        name_collective(launch.name, collective.group_hash, is_recorded ? count.place : -1,
                        ++runs[collective.launch], strings);
  }
}

}  // namespace npuprof::inline model
