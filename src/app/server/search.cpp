#include "app/server/search.h"

#include <algorithm>

#include "model/trace/names.h"
#include "write/json_text.h"

namespace npuprof::inline app::server {
namespace {

bool matches(const SliceName& name, NameQuery query) {
  return query.is_whole ? name.text.view() == query.text : mentions(name.text.view(), query.text);
}

// Looks at one lane for a match that is nearer to `from` than the best so far.
void search_lane(const PackedSlices& slices, SliceAddress lane, const std::vector<bool>& is_match,
                 SearchPosition from, bool backwards, std::optional<SearchPosition>& best) {
  const auto position_of = [&](const IndexedSlice& slice, size_t row) {
    return SearchPosition{slice.start_ns, {lane.track, lane.lane, static_cast<uint32_t>(row)}};
  };
  const size_t boundary = first_row_not(slices.size(), [&](size_t row) {
    const SearchPosition position = position_of(slices[row], row);
    return backwards ? position < from : position <= from;
  });
  for (size_t step = 0; step < (backwards ? boundary : slices.size() - boundary); ++step) {
    const size_t row = backwards ? boundary - 1 - step : boundary + step;
    const IndexedSlice slice = slices[row];
    if (best && (position_of(slice, row) < *best) == backwards) return;
    if (is_match[slice.name]) return void(best = position_of(slice, row));
  }
}

}  // namespace

std::optional<SliceAddress> slice_near(const TimelineIndex& index, uint32_t track, uint32_t lane,
                                       int64_t time_ns, int64_t reach_ns) {
  const PackedSlices& slices = index.tracks[track].lanes[lane].leaves();
  const auto row = static_cast<uint32_t>(
      first_row_not(slices.size(), [&](size_t at) { return slices[at].start_ns <= time_ns; }));
  const int64_t behind_ns = row == 0 ? INT64_MAX : time_ns - slices[row - 1].end_ns;
  const int64_t ahead_ns = row == slices.size() ? INT64_MAX : slices[row].start_ns - time_ns;
  if (std::min(behind_ns, ahead_ns) > reach_ns) return std::nullopt;
  return SliceAddress{track, lane, behind_ns <= ahead_ns ? row - 1 : row};
}

std::string matching_names_json(const TimelineIndex& index, NameQuery query) {
  constexpr ptrdiff_t kListed = 40;
  struct Match {
    const SliceName* name;
    const TrackGroup* group;
  };
  std::vector<Match> found;
  uint64_t slices = 0;
  for (const TrackGroup& group : index.groups) {
    for (const SliceName& name : group.names) {
      if (!matches(name, query)) continue;
      found.push_back({&name, &group});
      slices += name.count;
    }
  }
  const auto end = found.begin() + std::min(kListed, std::ssize(found));
  std::ranges::partial_sort(found, end, {}, [](const Match& each) {
    return std::tuple(each.group->is_on_host(), ~each.name->count, each.name->text.view());
  });
  found.erase(end, found.end());
  const auto match_json = [](const Match& each) {
    return json_object({{"name", json_string(each.name->text.view())},
                        {"group", json_string(each.group->layer->name)},
                        {"count", std::to_string(each.name->count)},
                        {"total", std::to_string(each.name->total_ns)},
                        {"longest", std::to_string(each.name->longest_ns)}});
  };
  return json_object({{"count", std::to_string(slices)}, {"names", json_list(found, match_json)}});
}

std::optional<SliceAddress> next_match(const TimelineIndex& index, NameQuery query,
                                       SearchPosition from, bool backwards) {
  std::vector<std::vector<bool>> is_match(index.groups.size());  // Empty without any match.
  for (size_t group = 0; group < is_match.size(); ++group) {
    const std::vector<SliceName>& names = index.groups[group].names;
    for (size_t name = 0; name < names.size(); ++name) {
      if (!matches(names[name], query)) continue;
      is_match[group].resize(names.size());
      is_match[group][name] = true;
    }
  }
  for (const SearchPosition start : {from, SearchPosition{backwards ? INT64_MAX : INT64_MIN}}) {
    std::optional<SearchPosition> best;
    for (uint32_t number = 0; number < index.tracks.size(); ++number) {
      const IndexedTrack& track = index.tracks[number];
      if (is_match[track.group].empty()) continue;
      for (uint32_t lane = 0; lane < track.lanes.size(); ++lane) {
        search_lane(track.lanes[lane].leaves(), {number, lane}, is_match[track.group], start,
                    backwards, best);
      }
    }
    if (best) return best->address;
  }
  return std::nullopt;
}

std::optional<SliceAddress> longest_match(const TimelineIndex& index, NameQuery query) {
  const TrackGroup* its_group = nullptr;
  const SliceName* longest = nullptr;
  for (const TrackGroup& group : index.groups) {
    for (const SliceName& name : group.names) {
      if (!matches(name, query) || (longest != nullptr && name.longest_ns <= longest->longest_ns))
        continue;
      its_group = &group;
      longest = &name;
    }
  }
  for (uint32_t track = 0; track < index.tracks.size(); ++track) {
    if (&index.group_of(track) != its_group) continue;
    for (uint32_t lane = 0; lane < index.tracks[track].lanes.size(); ++lane) {
      const PackedSlices& slices = index.tracks[track].lanes[lane].leaves();
      for (uint32_t row = 0; row < slices.size(); ++row) {
        const IndexedSlice slice = slices[row];
        if (&its_group->names[slice.name] == longest &&
            slice.end_ns - slice.start_ns == longest->longest_ns)
          return SliceAddress{track, lane, row};
      }
    }
  }
  return std::nullopt;
}

std::string place_json(const TimelineIndex& index, std::optional<SliceAddress> at) {
  if (!at) return "null";
  const IndexedSlice slice = index.slice_at(*at);
  return json_object({{"track", std::to_string(at->track)},
                      {"lane", std::to_string(at->lane)},
                      {"row", std::to_string(at->row)},
                      {"name", json_string(index.name_at(*at).view())},
                      {"start", std::to_string(slice.start_ns - index.origin_ns())},
                      {"end", std::to_string(slice.end_ns - index.origin_ns())}});
}

}  // namespace npuprof::inline app::server
