#include "export/framework/step_times.h"

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>

#include "analyse/overlap.h"
#include "export/framework/cann_tables.h"
#include "model/flows.h"

namespace npuprof::inline exporting {
namespace {

// One device's activity, at the times that the vendor's timeline gives it.
class ShownActivity {
 public:
  ShownActivity(const Profile& profile, const Device& device)
      : profile_(profile),
        device_(device),
        dialect_(profile.dialect.timeline),
        overlap_(shown_overlap(profile, device, dialect_)) {}

  uint32_t device() const { return device_.id; }
  bool has_overlap() const { return overlap_.has_value(); }

  // It gives the activity, the start and the duration.
  void for_each_interval(auto visit) const {
    if (!overlap_) return;
    for (size_t activity = 0; activity < Overlap::kActivities; ++activity) {
      for (const auto [start_ns, end_ns] : overlap_->intervals[activity])
        show(visit, static_cast<Activity>(activity), start_ns, end_ns - start_ns);
    }
  }

  // These two give the name, the start and the duration.
  void for_each_collective(auto visit) const {
    for (const Collective& each : profile_.communication.collectives) {
      if (&profile_.devices[each.device] != &device_ || !profile_.is_shown(each)) continue;
      show(visit, profile_.strings.view(each.name), each.start_ns, each.end_ns - each.start_ns);
    }
  }
  void for_each_transfer(auto visit) const {
    const Tasks& tasks = profile_.tasks;
    for (const Transfer& each : profile_.communication.transfers) {
      const TransferKind& kind = profile_.communication.kinds[each.kind];
      if (&profile_.devices[tasks.device[each.task]] != &device_ ||
          kind.plane == TransferKind::kNoPlane) {
        continue;
      }
      show(visit, profile_.strings.view(kind.name), tasks.start_ns[each.task],
           tasks.duration_ns(each.task));
    }
  }

 private:
  void show(auto& visit, auto what, int64_t start_ns, int64_t duration_ns) const {
    start_ns += shift_ns(dialect_, device_.session);
    if (!dialect_.chosen || is_shown_in(dialect_.chosen->window, start_ns, duration_ns))
      visit(what, start_ns, duration_ns);
  }

  const Profile& profile_;
  const Device& device_;
  const TimelineDialect& dialect_;
  std::optional<Overlap> overlap_;
};

// Those devices that have an overlap analysis.
std::vector<ShownActivity> shown_activities(const Profile* profile) {
  std::vector<ShownActivity> all;
  if (profile == nullptr) return all;
  for (const Device& device : profile->devices) {
    if (!all.emplace_back(*profile, device).has_overlap()) all.pop_back();
  }
  return all;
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

void add_stages(const ShownActivity& device, const StepFinder& finder,
                std::vector<StepTime>& times) {
  using Latest = std::tuple<int64_t, std::string_view, int64_t>;  // Start, name and duration.
  std::vector<int64_t> first_ns(times.size(), INT64_MAX);
  std::vector<Latest> latest(times.size(), {INT64_MIN, "", 0});
  const auto add = [&](std::string_view name, int64_t start_ns, int64_t duration_ns) {
    const Row step = finder.find(start_ns);
    if (step == kNoRow) return;
    first_ns[step] = std::min(first_ns[step], start_ns);
    latest[step] = std::max(latest[step], {start_ns, name, duration_ns});
    if (sends_or_receives(name)) add_duration(times[step].bubble_ns, duration_ns);
  };
  device.for_each_transfer(add);
  device.for_each_collective(add);
  for (size_t step = 0; step < times.size(); ++step) {
    if (first_ns[step] == INT64_MAX) continue;
    const auto [start_ns, name, duration_ns] = latest[step];
    times[step].stage_ns = start_ns - first_ns[step] + duration_ns - times[step].bubble_ns;
  }
}

}  // namespace

std::vector<StepTime> split_steps_as_torch(const Profile* profile, std::span<const Step> steps) {
  struct Tally {
    StepTime time;
    Interval span{INT64_MAX, INT64_MIN};
    int64_t first_work_ns = INT64_MAX;
  };
  const StepFinder finder(steps, StepFinder::End::kExcluded);
  std::map<std::pair<uint32_t, Row>, Tally> tallies;  // By device and step.
  for (const ShownActivity& device : shown_activities(profile)) {
    // Null for a time outside all steps.
    const auto tally_at = [&](int64_t start_ns, int64_t duration_ns) -> Tally* {
      const Row step = finder.find(start_ns);
      if (step == kNoRow) return nullptr;
      Tally& tally = tallies[{device.device(), step}];
      tally.span = {std::min(tally.span.start_ns, start_ns),
                    std::max(tally.span.end_ns, start_ns + duration_ns)};
      return &tally;
    };
    device.for_each_interval([&](Activity activity, int64_t start_ns, int64_t duration_ns) {
      Tally* tally = tally_at(start_ns, duration_ns);
      if (tally == nullptr) return;
      add_duration(total_of(tally->time, activity), duration_ns);
      if (is_work(activity)) tally->first_work_ns = std::min(tally->first_work_ns, start_ns);
    });
    device.for_each_collective([&](std::string_view name, int64_t start_ns, int64_t duration_ns) {
      Tally* tally = name.starts_with("hcom_receive") ? tally_at(start_ns, duration_ns) : nullptr;
      if (tally != nullptr) add_duration(tally->time.bubble_ns, duration_ns);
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

std::vector<StepTime> split_steps_as_mindspore(const Profile* profile,
                                               std::span<const Step> steps) {
  const std::vector<ShownActivity> devices = shown_activities(profile);
  if (devices.empty()) return {};
  const ShownActivity& device = devices.front();
  const StepFinder finder(steps, StepFinder::End::kIncluded);
  std::vector<StepTime> times(steps.size());
  Column<Interval> free;
  Column<int64_t> work_starts_ns;
  device.for_each_interval([&](Activity activity, int64_t start_ns, int64_t duration_ns) {
    if (activity == Activity::kFree) return free.push_back({start_ns, start_ns + duration_ns});
    if (is_work(activity)) work_starts_ns.push_back(start_ns);
    const Row step = finder.find(start_ns);
    if (step != kNoRow) add_duration(total_of(times[step], activity), duration_ns);
  });
  std::sort(work_starts_ns.begin(), work_starts_ns.end());
  add_stages(device, finder, times);
  for (size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    StepTime& time = times[index];
    time.device = device.device();
    time.step = step.id;
    auto idle = std::partition_point(free.begin(), free.end(), [&](const Interval& each) {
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

}  // namespace npuprof::inline exporting
