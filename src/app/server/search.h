// Finds slices by place and by name.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "app/server/timeline_index.h"

namespace npuprof::inline app::server {

// The slice of a lane that holds the time, or else the nearest within reach.
std::optional<SliceAddress> slice_near(const TimelineIndex& index, uint32_t track, uint32_t lane,
                                       int64_t time_ns, int64_t reach_ns);

struct NameQuery {
  std::string_view text;
  bool is_whole = false;  // If false, any part of a name matches, ignoring letter case.
};

// The names that match, the most frequent first, and how many slices match in all.
std::string matching_names_json(const TimelineIndex& index, NameQuery query);

// Slices are in order of start, then of address.
struct SearchPosition {
  int64_t start_ns;
  SliceAddress address;
  auto operator<=>(const SearchPosition&) const = default;
};

// The first match after a position, or the last before it. It wraps around at the ends.
std::optional<SliceAddress> next_match(const TimelineIndex& index, NameQuery query,
                                       SearchPosition from, bool backwards);

std::optional<SliceAddress> longest_match(const TimelineIndex& index, NameQuery query);

// What the page needs to show a slice and to ask about it again.
std::string place_json(const TimelineIndex& index, std::optional<SliceAddress> at);

}  // namespace npuprof::inline app::server
