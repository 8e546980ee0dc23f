#include "framework/step_times.h"

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>

#include "analysis/overlap.h"
#include "base/strings.h"
#include "framework/cann_tables.h"
#include "framework/cann_timeline.h"

namespace npuprof {
namespace {

constexpr std::string_view kOverlapLayer = "Overlap Analysis";
constexpr std::string_view kCommunicationLayer = "Communication";

std::optional<uint32_t> device_of(const Layer& layer) {
  constexpr std::string_view kPrefix = "NPU ";
  if (!layer.label.starts_with(kPrefix)) return std::nullopt;
  return parse_number<uint32_t>(std::string_view(layer.label).substr(kPrefix.size()));
}

int64_t& total_of(StepTime& time, Activity activity) {
  switch (activity) {
    case Activity::kComputing:
      return time.computing_ns;
    case Activity::kCommunication:
      return time.communication_ns;
    case Activity::kExposedCommunication:
      return time.exposed_ns;
    default:
      return time.free_ns;
  }
}

bool is_work(Activity activity) {
  return activity == Activity::kComputing || activity == Activity::kCommunication;
}

int64_t preparing_ns(const Step& step, int64_t first_work_ns) {
  const bool is_known = step.host_start_ns != Step::kUnknown && first_work_ns != INT64_MAX;
  return is_known ? first_work_ns - step.host_start_ns : 0;
}

bool sends_or_receives(std::string_view name) {
  return name.starts_with("hcom_send__") || name.starts_with("hcom_receive__") ||
         name.starts_with("Send-op") || name.starts_with("Receive-op") ||
         (name.starts_with("hcom_") && name.find("SendRecv__") != std::string_view::npos);
}

const Layer* find_layer(std::span<const Layer> layers, std::string_view name) {
  const auto found = std::find_if(layers.begin(), layers.end(),
                                  [&](const Layer& layer) { return layer.name == name; });
  return found == layers.end() ? nullptr : &*found;
}

void add_stages(const Layer& layer, const StepFinder& finder, std::vector<StepTime>& times) {
  using Latest = std::tuple<int64_t, std::string_view, int64_t>;  // Start, name and duration.
  std::vector<int64_t> first_ns(times.size(), INT64_MAX);
  std::vector<Latest> latest(times.size(), {INT64_MIN, "", 0});
  for_each_slice(layer, [&](const Slice& slice) {
    const Row step = finder.find(slice.start_ns);
    if (step == kNoRow) return;
    first_ns[step] = std::min(first_ns[step], slice.start_ns);
    latest[step] = std::max(latest[step], {slice.start_ns, slice.name.view(), slice.duration_ns});
    if (sends_or_receives(slice.name.view()))
      add_duration(times[step].bubble_ns, slice.duration_ns);
  });
  for (size_t step = 0; step < times.size(); ++step) {
    if (first_ns[step] == INT64_MAX) continue;
    const auto [start_ns, name, duration_ns] = latest[step];
    times[step].stage_ns = start_ns - first_ns[step] + duration_ns - times[step].bubble_ns;
  }
}

}  // namespace

std::vector<StepTime> split_steps_as_torch(std::span<const Layer> layers,
                                           std::span<const Step> steps) {
  struct Tally {
    StepTime time;
    Stretch span{INT64_MAX, INT64_MIN};
    int64_t first_work_ns = INT64_MAX;
  };
  if (find_layer(layers, kOverlapLayer) == nullptr) return {};
  const StepFinder finder(steps, StepFinder::End::kExcluded);
  std::map<std::pair<uint32_t, Row>, Tally> tallies;  // By device and step.
  for (const Layer& layer : layers) {
    const bool is_overlap = layer.name == kOverlapLayer;
    const auto device = device_of(layer);
    if (!device || (!is_overlap && layer.name != kCommunicationLayer)) continue;
    for_each_slice(layer, [&](const Slice& slice) {
      if (!is_overlap && !slice.name.view().starts_with("hcom_receive")) return;
      const Row step = finder.find(slice.start_ns);
      if (step == kNoRow) return;
      auto& [time, span, first_work_ns] = tallies[{*device, step}];
      const auto activity = static_cast<Activity>(slice.track);
      add_duration(is_overlap ? total_of(time, activity) : time.bubble_ns, slice.duration_ns);
      span = {std::min(span.start_ns, slice.start_ns),
              std::max(span.end_ns, slice.start_ns + slice.duration_ns)};
      if (is_overlap && is_work(activity)) first_work_ns = std::min(first_work_ns, slice.start_ns);
    });
  }
  std::vector<StepTime> times;
  for (const auto& [key, tally] : tallies) {
    StepTime& time = times.emplace_back(tally.time);
    time.device = key.first;
    time.step = steps[key.second].id;
    time.stage_ns = tally.span.end_ns - tally.span.start_ns - time.bubble_ns;
    time.exposed_less_bubble_ns = std::max<int64_t>(time.exposed_ns - time.bubble_ns, 0);
    time.preparing_ns = preparing_ns(steps[key.second], tally.first_work_ns);
  }
  return times;
}

std::vector<StepTime> split_steps_as_mindspore(std::span<const Layer> layers,
                                               std::span<const Step> steps) {
  const Layer* overlap = find_layer(layers, kOverlapLayer);
  if (overlap == nullptr) return {};
  const StepFinder finder(steps, StepFinder::End::kIncluded);
  std::vector<StepTime> times(steps.size());
  Column<Stretch> free;
  Column<int64_t> work_starts_ns;
  for_each_slice(*overlap, [&](const Slice& slice) {
    const auto activity = static_cast<Activity>(slice.track);
    if (activity == Activity::kFree) {
      return free.push_back({slice.start_ns, slice.start_ns + slice.duration_ns});
    }
    if (is_work(activity)) work_starts_ns.push_back(slice.start_ns);
    const Row step = finder.find(slice.start_ns);
    if (step != kNoRow) add_duration(total_of(times[step], activity), slice.duration_ns);
  });
  std::sort(work_starts_ns.begin(), work_starts_ns.end());
  if (const Layer* layer = find_layer(layers, kCommunicationLayer))
    add_stages(*layer, finder, times);
  for (size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    StepTime& time = times[index];
    time.device = device_of(*overlap).value_or(0);
    time.step = step.id;
    auto idle = std::partition_point(free.begin(), free.end(), [&](const Stretch& each) {
      return each.end_ns <= step.start_ns;
    });
    for (; idle != free.end() && idle->start_ns < step.end_ns; ++idle) {
      add_duration(time.free_ns,
                   std::min(idle->end_ns, step.end_ns) - std::max(idle->start_ns, step.start_ns));
    }
    time.exposed_less_bubble_ns = time.exposed_ns - time.bubble_ns;
    const auto work = std::lower_bound(work_starts_ns.begin(), work_starts_ns.end(), step.start_ns);
    time.preparing_ns = preparing_ns(step, work == work_starts_ns.end() ? INT64_MAX : *work);
  }
  return times;
}

Table step_time_table(std::vector<StepTime> times) {
  const auto rows = std::make_shared<std::vector<StepTime>>(std::move(times));
  return {"step_trace_time",
          columns_named({"Device_id", "Step", "Computing", "Communication(Not Overlapped)",
                         "Overlapped", "Communication", "Free", "Stage", "Bubble",
                         "Communication(Not Overlapped and Exclude Receive)", "Preparing"}),
          rows->size(), [rows](size_t row, RowBuilder out) {
            const StepTime& time = (*rows)[row];
            out.add(time.device, Text(time.step));
            for (const int64_t ns :
                 {time.computing_ns, time.exposed_ns, time.communication_ns - time.exposed_ns,
                  time.communication_ns, time.free_ns, time.stage_ns, time.bubble_ns,
                  time.exposed_less_bubble_ns, time.preparing_ns}) {
              out.add(Duration{ns});
            }
          }};
}

}  // namespace npuprof
