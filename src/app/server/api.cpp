#include "app/server/api.h"

#include <array>

#include "app/answers/forms.h"
#include "app/server/arrows.h"
#include "app/server/details.h"
#include "app/server/health_panel.h"
#include "app/server/kernel_sums.h"
#include "app/server/panels.h"
#include "app/server/search.h"
#include "app/server/window.h"
#include "base/catalogue.h"
#include "base/split.h"
#include "write/json_text.h"

namespace npuprof::inline app::server {
namespace {

constexpr int64_t kMaxPixels = 16'384;
constexpr size_t kMaxLanes = 512;

size_t input_of(Api& api, const Request& request, const char* name = "input") {
  return request.index(name, api.cache.size());
}

template <std::string (*Answer)(OpenRank&, const Request&)>
std::string of_rank(Api& api, const Request& request) {
  const size_t input = input_of(api, request);
  const std::shared_ptr<OpenRank> rank =
      request.has("part") ? api.cache.find(input, request.text("part")) : api.cache.find(input);
  if (!rank) throw NotOpen(api.cache.input(input).path.string() + ": is not open");
  return Answer(*rank, request);
}

std::string list_inputs(Api& api, const Request& /*request*/) {
  std::vector<std::string> items(api.cache.size());
  for (size_t at = 0; at < items.size(); ++at) {
    const Input& input = api.cache.input(at);
    const std::optional<uint32_t> rank = input.identity.rank_or_device();
    items[at] = json_object({{"path", json_string(input.path.native())},
                             {"rank", rank ? std::to_string(*rank) : "null"},
                             {"job", std::to_string(api.cache.job_of(at))}});
  }
  return json_list(items);
}

std::string status(Api& api, const Request& request) {
  return api.cache.status_json(input_of(api, request), request.language());
}

std::string open(Api& api, const Request& request) {
  api.cache.open(input_of(api, request), std::string(request.text("part")));
  return status(api, request);
}

Interval window_of(const OpenRank& rank, const Request& request) {
  const int64_t origin_ns = rank.index.origin_ns();
  const int64_t from_ns = request.nanoseconds("from"), to_ns = request.nanoseconds("to");
  if (to_ns < from_ns) throw UsageError("to: lies before `from`");
  return {origin_ns + from_ns, origin_ns + to_ns};
}

Frame frame_of(const OpenRank& rank, const Request& request) {
  return {window_of(rank, request), request.number("pixels", 1, kMaxPixels)};
}

// `tracks` is a list of "TRACK:FIRST_LANE:END_LANE".
std::string window(OpenRank& rank, const Request& request) {
  std::vector<WantedTrack> tracks;
  size_t lanes = 0;
  for (const std::string_view item : split(request.text("tracks"), ',')) {
    const auto parts = split(item, ':');
    if (parts.size() != 3) throw UsageError("tracks: is not a list of TRACK:FIRST_LANE:END_LANE");
    const auto part = [&](size_t at, int64_t least, int64_t most) {
      return static_cast<uint32_t>(whole_number("tracks", parts[at], least, most));
    };
    const uint32_t first = part(1, 0, TimelineIndex::kMaxLanes - 1);
    tracks.push_back({part(0, 0, std::ssize(rank.index.tracks) - 1), first,
                      part(2, first + 1, TimelineIndex::kMaxLanes)});
    lanes += tracks.back().end_lane - first;
  }
  if (lanes > kMaxLanes) throw UsageError(fmt::format("tracks: has over {} lanes", kMaxLanes));
  return window_json(rank.index, frame_of(rank, request), tracks);
}

// Finds the slice by its `row`, or else takes the nearest to `time` within `reach`.
std::optional<SliceAddress> address_of(const TimelineIndex& index, const Request& request) {
  const uint32_t track = request.index("track", index.tracks.size());
  const std::vector<Lane>& lanes = index.tracks[track].lanes;
  const uint32_t lane = request.index("lane", lanes.size());
  if (request.has("row")) return {{track, lane, request.index("row", lanes[lane].leaves().size())}};
  return slice_near(index, track, lane, index.origin_ns() + request.nanoseconds("time"),
                    request.nanoseconds("reach"));
}

std::string slice(OpenRank& rank, const Request& request) {
  const std::optional<SliceAddress> at = address_of(rank.index, request);
  return at ? details_json(rank, *at) : "null";
}

NameQuery name_query(const Request& request) {
  return {request.text("text"), request.has("whole")};
}

std::string names(OpenRank& rank, const Request& request) {
  return matching_names_json(rank.index, name_query(request));
}

// The search is for the `longest` match, or starts from a slice, or else from just before `time`.
std::string next(OpenRank& rank, const Request& request) {
  const TimelineIndex& index = rank.index;
  if (request.has("longest")) return place_json(index, longest_match(index, name_query(request)));
  SearchPosition from{};
  if (request.has("row")) {
    from.address = *address_of(index, request);
    from.start_ns = index.slice_at(from.address).start_ns;
  } else {
    from = {index.origin_ns() + request.nanoseconds("time") - 1, {UINT32_MAX}};
  }
  return place_json(index, next_match(index, name_query(request), from, request.has("back")));
}

// Sums a range of time, or the work of a slice, or else everything. A host's slice has the work
// that it launched, and any other the work that starts in it.
std::string kernels(OpenRank& rank, const Request& request) {
  SumQuery query{request.has("from") ? window_of(rank, request) : Interval{INT64_MIN, INT64_MAX},
                 request.text("by"),
                 request.text("order"),
                 request.has("rising"),
                 request.text("filter"),
                 request.has("all")};
  if (request.has("row")) {
    const SliceAddress at = *address_of(rank.index, request);
    if (rank.index.group_of(at.track).is_on_host()) {
      query.takes = [&rank, at](const Trace& trace, const Work& work) {
        return is_launched_in(rank.index, at, trace, work);
      };
    } else {
      query.window = {rank.index.slice_at(at).start_ns, rank.index.slice_at(at).end_ns};
    }
  }
  return kernel_sums_json(rank.traces, query, rank.index.origin_ns());
}

std::string outline(OpenRank& rank, const Request& request) {
  const Document damage = new_document({}, Room::kScreen, context_of(rank, request.language()));
  return outline_json(rank.index, rank.traces, phrases_json(damage.damage, request.language()));
}
std::string report(OpenRank& rank, const Request& request) {
  return report_json(rank, request.language());
}
std::string health(OpenRank& rank, const Request& request) {
  return health_json(rank, request.language());
}
std::string sql(OpenRank& rank, const Request& request) {
  return query_json(rank, request.body, request.has("all"));
}
std::string memory(OpenRank& rank, const Request& request) {
  return memory_json(rank, frame_of(rank, request), request.language());
}

// `fix` is a list of remedies, and `host` the host's speed in percent.
std::string predict(OpenRank& rank, const Request& request) {
  WantedChanges wanted;
  for (const std::string_view remedy : split(request.text("fix"), ',')) {
    if (!remedy.empty()) wanted.remedies.emplace_back(remedy);
  }
  if (request.has("host"))
    wanted.host_speed = static_cast<double>(request.number("host", 1, 100'000)) / 100;
  return what_if_json(rank, wanted, request.language());
}

std::string cluster(Api& api, const Request& request) {
  return api.comparisons.cluster_json(input_of(api, request), request.language());
}
std::string clocks(Api& api, const Request& request) {
  std::vector<size_t> inputs;
  for (const std::string_view item : split(request.text("inputs"), ','))
    inputs.push_back(whole_number("inputs", item, 0, static_cast<int64_t>(api.cache.size()) - 1));
  return api.comparisons.clocks_json(inputs);
}
std::string diff(Api& api, const Request& request) {
  return api.comparisons.diff_json(input_of(api, request), input_of(api, request, "other"),
                                   request.language());
}
std::string runs(Api& api, const Request& request) {
  return api.comparisons.runs_json(request.language());
}

std::string words(Api& /*api*/, const Request& /*request*/) {
  return json_list(chinese_catalogue(), [](const auto& entry) {
    return fmt::format("[{}, {}]", json_string(entry.first), json_string(entry.second));
  });
}

constexpr auto kRoutes = std::to_array<Route>({{"inputs", list_inputs},
                                               {"words", words},
                                               {"open", open, true},
                                               {"status", status},
                                               {"outline", of_rank<outline>},
                                               {"window", of_rank<window>},
                                               {"slice", of_rank<slice>},
                                               {"names", of_rank<names>},
                                               {"next", of_rank<next>},
                                               {"kernels", of_rank<kernels>},
                                               {"report", of_rank<report>},
                                               {"memory", of_rank<memory>},
                                               {"health", of_rank<health>},
                                               {"sql", of_rank<sql>, true},
                                               {"whatif", of_rank<predict>},
                                               {"cluster", cluster},
                                               {"clocks", clocks},
                                               {"runs", runs},
                                               {"diff", diff}});

}  // namespace

std::span<const Route> routes() { return kRoutes; }

}  // namespace npuprof::inline app::server
