#include "read/input/runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "read/capture/folders.h"

namespace npuprof::inline read {
namespace {

namespace fs = std::filesystem;

// The ranks of a host start recording within moments of each other. Other hosts' clocks may be set
// to another time zone.
constexpr int64_t kMaxGapOnOneHostNs = int64_t{10} * 1'000'000'000;
constexpr int64_t kMaxGapBetweenHostsNs = int64_t{25} * 3600 * 1'000'000'000;
// A larger number in the metadata is damage.
constexpr uint32_t kMaxRanks = 1 << 20;

int64_t gap_between(Interval one, Interval other) {
  return std::max<int64_t>({0, one.start_ns - other.end_ns, other.start_ns - one.end_ns});
}

void widen(std::optional<Interval>& span, Interval other) {
  span = {std::min(span.value_or(other).start_ns, other.start_ns),
          std::max(span.value_or(other).end_ns, other.end_ns)};
}

// Recordings that were made together, as far as is known yet.
struct Group {
  // A host, a device and a rank. One run records each place once.
  using Place = std::tuple<std::string, std::optional<uint32_t>, std::optional<uint32_t>>;

  std::vector<size_t> members;
  std::set<Place> places;
  std::set<uint32_t> ranks;
  std::optional<Interval> span;
  std::map<std::string, std::optional<Interval>> span_by_host;
  std::string chip;
  uint32_t world_size = 0;
  bool is_blank;  // Its metadata is damaged, so it goes with any run.

  Group(const Input& input, size_t index) : members{index} {
    const Identity& identity = input.identity;
    const std::string host = identity.host_name + identity.host_uid;
    const auto device = identity.devices.empty() ? identity.some_device : identity.devices.front();
    span = identity.session;
    if (!span && identity.some_time_ns) span = {*identity.some_time_ns, *identity.some_time_ns};
    is_blank = !span && !device && !identity.rank;
    if (!is_blank) places.emplace(host, device, identity.rank);
    if (identity.rank) ranks.insert(*identity.rank);
    if (!host.empty() && identity.session) span_by_host[host] = span;
    chip = identity.chip;
    world_size = identity.world_size;
  }

  bool overlaps(const Group& other) const {
    return span && other.span && gap_between(*span, *other.span) == 0;
  }

  bool has_a_place_of(const Group& other) const {
    return std::ranges::any_of(other.places,
                               [&](const Place& each) { return places.contains(each); });
  }

  bool is_far_from(const Group& other) const {
    if (span && other.span && gap_between(*span, *other.span) > kMaxGapBetweenHostsNs) return true;
    return std::ranges::any_of(other.span_by_host, [&](const auto& theirs) {
      const auto own = span_by_host.find(theirs.first);
      return own != span_by_host.end() &&
             gap_between(own->second.value(), theirs.second.value()) > kMaxGapOnOneHostNs;
    });
  }

  bool can_take(const Group& other, bool takes_instances) const {
    if (is_blank || other.is_blank) return true;
    const bool repeats_a_rank =
        std::ranges::any_of(other.ranks, [&](uint32_t rank) { return ranks.contains(rank); });
    return ranks.empty() == other.ranks.empty() && !has_a_place_of(other) &&
           (!repeats_a_rank || (takes_instances && overlaps(other))) && !is_far_from(other) &&
           (chip.empty() || other.chip.empty() || chip == other.chip) &&
           (world_size == 0 || other.world_size == 0 || world_size == other.world_size);
  }

  void take(Group other) {
    members.insert(members.end(), other.members.begin(), other.members.end());
    places.merge(other.places);
    ranks.merge(other.ranks);
    if (other.span) widen(span, *other.span);
    for (const auto& [host, theirs] : other.span_by_host) widen(span_by_host[host], theirs.value());
    if (chip.empty()) chip = other.chip;
    world_size = std::max(world_size, other.world_size);
    is_blank &= other.is_blank;
  }
};

// Each group joins a run that it overlaps in time, or else the earliest that can take it. So the
// repeats of a host with a wrong clock still pair with the others' in order.
std::vector<Group> merge_groups(std::vector<Group> groups, bool takes_instances) {
  std::ranges::stable_sort(groups, {}, [](const Group& group) {
    return std::pair(group.is_blank, group.span ? group.span->start_ns : INT64_MAX);
  });
  std::vector<Group> runs;
  // The runs before this one have the place already. It keeps thousands of repeats linear.
  std::map<Group::Place, size_t> first_free;
  for (Group& group : groups) {
    if (group.is_blank && !runs.empty()) {
      runs.back().take(std::move(group));
      continue;
    }
    size_t& first = first_free[group.is_blank ? Group::Place() : *group.places.begin()];
    while (first < runs.size() && runs[first].places.contains(*group.places.begin())) ++first;
    Group* chosen = nullptr;
    for (Group& run : std::span(runs).subspan(first)) {
      if (!run.can_take(group, takes_instances)) continue;
      if (chosen == nullptr || run.overlaps(group)) chosen = &run;
      if (run.overlaps(group)) break;
    }
    chosen == nullptr ? runs.push_back(std::move(group)) : chosen->take(std::move(group));
  }
  return runs;
}

// The folder that a user chose for the recording. The names below it have times and process ids.
fs::path home_of(const Input& input, const fs::path& root) {
  const auto is_generated = [](const fs::path& path) {
    const std::string name = path.filename();
    return name.starts_with("PROF_") || name.ends_with("_ascend_pt") ||
           name.ends_with("_ascend_ms") || device_number(name) || is_folder_of_results(path) ||
           !is_folder(path);
  };
  fs::path home = input.path;
  while (home != root && is_generated(home)) home = home.parent_path();
  return home;
}

fs::path common_folder(fs::path one, const fs::path& other) {
  while (std::mismatch(one.begin(), one.end(), other.begin(), other.end()).first != one.end()) {
    one = one.parent_path();
  }
  return one;
}

Run run_of(const Group& group, std::vector<Input>& inputs, const fs::path& root) {
  Run run{.span = group.span, .world_size = group.world_size, .states_ranks = !group.ranks.empty()};
  fs::path home = home_of(inputs[group.members.front()], root);
  std::map<uint32_t, size_t> uses_of_rank;
  for (const size_t member : group.members) {
    const Input& input = run.inputs.emplace_back(std::move(inputs[member]));
    home = common_folder(home, home_of(input, root));
    if (input.identity.rank)
      run.instances = std::max(run.instances, ++uses_of_rank[*input.identity.rank]);
  }
  std::ranges::sort(run.inputs, {}, [](const Input& input) {
    return std::tuple(input.identity.rank_or_device().value_or(UINT32_MAX), input.path);
  });
  run.role = home.lexically_relative(root);
  return run;
}

void name_runs(std::vector<Run>& runs, const fs::path& root) {
  const auto count_roles = [&] {
    std::map<std::string, size_t> counts;
    for (const Run& run : runs) ++counts[run.role];
    return counts;
  };
  std::map<std::string, size_t> counts = count_roles();
  // Single files in one folder were most likely named by the user.
  for (Run& run : runs) {
    const fs::path& path = run.inputs.front().path;
    if (counts[run.role] > 1 && run.inputs.size() == 1 && !is_folder(path)) {
      run.role = path.lexically_relative(root);
    }
  }
  std::ranges::stable_sort(runs, {}, [](const Run& run) {
    return std::tuple(run.role, run.span ? run.span->start_ns : 0, run.inputs.front().path);
  });
  counts = count_roles();
  std::map<std::string, size_t> seen;
  for (Run& run : runs) {
    run.name = counts[run.role] == 1
                   ? run.role
                   : fmt::format("{}#{}", run.role == "." ? "" : run.role, ++seen[run.role]);
  }
}

}  // namespace

bool Run::has_devices() const {
  return std::ranges::any_of(
      inputs, [](const Input& input) { return !input.raw || !input.identity.devices.empty(); });
}

std::vector<Run> group_into_runs(std::vector<Input> inputs, const fs::path& root) {
  struct Folder {
    std::vector<Group> own, of_subfolders;
  };
  // A folder sorts before all that it holds, so the last one has no subfolder left.
  std::map<fs::path, Folder> folders = {{root, {}}};
  for (size_t index = 0; index < inputs.size(); ++index) {
    const fs::path& path = inputs[index].path;
    folders[path == root ? root : path.parent_path()].own.emplace_back(inputs[index], index);
  }
  std::vector<Group> groups;
  while (!folders.empty()) {
    auto folder = folders.extract(std::prev(folders.end()));
    groups = merge_groups(std::move(folder.mapped().own), true);
    std::ranges::move(folder.mapped().of_subfolders, std::back_inserter(groups));
    if (!folder.mapped().of_subfolders.empty()) groups = merge_groups(std::move(groups), false);
    if (folders.empty()) break;
    std::ranges::move(groups,
                      std::back_inserter(folders[folder.key().parent_path()].of_subfolders));
  }
  std::vector<Run> runs;
  runs.reserve(groups.size());
  for (const Group& group : groups) runs.push_back(run_of(group, inputs, root));
  name_runs(runs, root);
  return runs;
}

const Run& latest_run(std::span<const Run* const> runs) {
  const auto order = [](const Run* run) {
    return std::pair(run->has_devices(), run->span ? run->span->start_ns : 0);
  };
  // Of equals it takes the last, whose path sorts last.
  return **std::max_element(runs.rbegin(), runs.rend(), [&](const Run* one, const Run* other) {
    return order(one) < order(other);
  });
}

std::vector<uint32_t> absent_ranks(std::vector<uint32_t> present, uint32_t world_size,
                                   bool are_stated) {
  std::ranges::sort(present);
  // Devices 4 to 7 may be a whole job of four.
  if (present.empty() || (!are_stated && present.back() >= world_size)) return {};
  const uint32_t end = std::max(world_size, present.back());
  std::vector<uint32_t> absent;
  for (uint32_t rank = 0; end <= kMaxRanks && rank < end; ++rank) {
    if (!std::ranges::binary_search(present, rank)) absent.push_back(rank);
  }
  return absent;
}

std::vector<uint32_t> absent_ranks(const Run& run) {
  std::vector<uint32_t> present;
  for (const Input& input : run.inputs) {
    if (const auto rank = input.identity.rank_or_device()) present.push_back(*rank);
  }
  return absent_ranks(std::move(present), run.world_size, run.states_ranks);
}

}  // namespace npuprof::inline read
