#include "app/server/open_rank.h"

#include <tbb/parallel_invoke.h>

#include "app/server/model_layer.h"
#include "base/say.h"
#include "export/input_forms.h"

namespace npuprof::inline app::server {
namespace {

// The vendor's tracks know a group only by its hash, and its collectives by the last digits of
// that.
void name_groups(const Trace& trace, Layer& layer) {
  constexpr std::string_view kBefore = "Group ", kAfter = " Communication";
  constexpr size_t kDigits = 3;
  for (Track& track : layer.tracks) {
    if (!track.name.starts_with(kBefore) || !track.name.ends_with(kAfter) ||
        track.name.size() <= kBefore.size() + kAfter.size())
      continue;
    std::string name =
        track.name.substr(kBefore.size(), track.name.size() - kBefore.size() - kAfter.size());
    const auto group = std::ranges::find(trace.groups, name, &Group::hash);
    if (group != trace.groups.end() && !group->name.empty()) {
      name = group->name;
    } else if (name.size() > kDigits && name.find_first_not_of("0123456789") == std::string::npos) {
      name = "…" + name.substr(name.size() - kDigits);
    }
    track.name = fmt::format("{}{}{}", kBefore, name, kAfter);
  }
}

std::vector<NamedSeries> series_of(const MemoryUse& use) {
  std::vector<NamedSeries> all;
  const auto add = [&](std::string_view name, const Column<Reading>& readings) {
    if (!readings.empty()) all.push_back({name, Series(readings)});
  };
  add(to_say("Allocated"), use.allocated);
  add(to_say("Reserved"), use.reserved);
  add(to_say("Whole process"), use.of_process);
  return all;
}

}  // namespace

OpenRank::OpenRank(const Input& source, const LoadOptions& options, Progress& progress)
    : input(source, options, progress) {
  std::vector<Layer> recorded;
  if (input.layers_need_traces()) {
    traces = input.traces(Detail::kTimeline);
    recorded = layers_of(input, traces);
  } else {
    const Detail detail = input.recording() == nullptr ? Detail::kTimeline : Detail::kContext;
    tbb::parallel_invoke([&] { traces = input.traces(detail); },
                         [&] { recorded = layers_of(input, {}); });
  }
  for (const Trace& trace : traces) {
    if (std::optional<Layer> layer = model_layer(trace)) layers.push_back(std::move(*layer));
  }
  for (Layer& layer : recorded) {
    name_groups(traces.front(), layer);
    layers.push_back(std::move(layer));
  }
  // Layers that were made from the traces have their correction of the host's clock already.
  const bool are_as_recorded = input.recording() != nullptr || !source.exported.timeline.empty();
  index = index_layers(layers, are_as_recorded ? traces.front().host_ahead_ns : 0);
  empty_plain_layers(index, layers);
  memory = series_of(traces.front().memory);
}

void OpenRank::with_whole_traces(const std::function<void(std::span<const Trace>)>& use) {
  const std::lock_guard lock(input_mutex);
  input.recording() == nullptr ? use(traces) : use(input.traces(Detail::kTimeline));
}

}  // namespace npuprof::inline app::server
