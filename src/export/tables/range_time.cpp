#include "export/tables/range_time.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/sort.h"
#include "model/kernels.h"

namespace npuprof::inline exporting {
namespace {

struct Work {
  int64_t kernels = 0, ns = 0;
};

// Sums over any interval of time, each from two searches.
class RunningTotals {
 public:
  void add(int64_t time_ns, int64_t duration_ns) { points_.push_back({time_ns, duration_ns}); }
  void finish() {
    sort_nearly_sorted(points_,
                       [](const Point& a, const Point& b) { return a.time_ns < b.time_ns; });
    uint64_t total_ns = 0;  // Damaged times may wrap it.
    for (Point& point : points_) {
      total_ns += static_cast<uint64_t>(point.total_ns);
      point.total_ns = static_cast<int64_t>(total_ns);
    }
  }
  void add_between(int64_t start_ns, int64_t end_ns, Work& work) const {
    const auto [before, ns_before] = until(start_ns - 1);
    const auto [through, ns_through] = until(std::max(start_ns, end_ns));
    work.kernels += through - before;
    work.ns = static_cast<int64_t>(static_cast<uint64_t>(work.ns) + ns_through - ns_before);
  }

 private:
  struct Point {
    int64_t time_ns, total_ns;
  };

  std::pair<int64_t, uint64_t> until(int64_t time_ns) const {
    const auto end = std::partition_point(
        points_.begin(), points_.end(), [&](const Point& each) { return each.time_ns <= time_ns; });
    return {end - points_.begin(), end == points_.begin() ? 0 : std::prev(end)->total_ns};
  }

  Column<Point> points_;
};

class KernelIndex {
 public:
  explicit KernelIndex(const Profile& profile) {
    const Tasks& tasks = profile.tasks;
    const std::vector<OperatorRole> roles = operator_roles(profile);
    const std::optional<StringId> starts_graph = profile.strings.find("MODEL_EXECUTE");
    // The latest task that started each graph. Under kNoModel, that of any graph.
    absl::flat_hash_map<std::pair<uint16_t, uint32_t>, Row> starters;
    for (Row row = 0; row < tasks.size(); ++row) {
      const uint16_t device = tasks.device[row];
      const uint32_t model = profile.model_of(row);
      if (profile.launch_type_of(row) == starts_graph) {
        starters[{device, model}] = row;
        starters[{device, kNoModel}] = row;
      }
      if (tasks.op[row] == kNoRow || !roles[tasks.op[row]].is_listed) continue;
      auto starter = starters.find({device, model});
      if (starter == starters.end()) starter = starters.find({device, kNoModel});
      const bool is_in_graph = model != kNoModel && starter != starters.end();
      add(profile, is_in_graph ? starter->second : row, tasks.duration_ns(row));
    }
    for (auto& [stream, totals] : by_stream_) totals.finish();
    for (auto& [thread, totals] : by_thread_) totals.finish();
    by_launch_.finish();
  }

  void add_run(uint16_t device, const DeviceMark& mark, Work& work) const {
    const auto stream = by_stream_.find({device, mark.stream});
    if (stream != by_stream_.end()) stream->second.add_between(mark.time_ns, mark.end_ns, work);
  }
  Work launched_in(const HostMark& mark) const {
    const auto thread = by_thread_.find(mark.thread);
    Work work;
    (thread == by_thread_.end() ? by_launch_ : thread->second)
        .add_between(mark.time_ns, mark.end_ns, work);
    return work;
  }

 private:
  void add(const Profile& profile, Row task, int64_t duration_ns) {
    const Tasks& tasks = profile.tasks;
    by_stream_[{tasks.device[task], tasks.stream[task]}].add(tasks.start_ns[task], duration_ns);
    const Row launch = tasks.launch[task];
    if (launch == kNoRow) return;
    by_thread_[profile.launches.thread[launch]].add(profile.launches.time_ns[launch], duration_ns);
    by_launch_.add(profile.launches.time_ns[launch], duration_ns);
  }

  absl::flat_hash_map<std::pair<uint16_t, uint16_t>, RunningTotals> by_stream_;
  absl::flat_hash_map<uint32_t, RunningTotals> by_thread_;
  RunningTotals by_launch_;
};

}  // namespace

Table range_time_table(const Profile& profile, bool knows_kernels) {
  const KernelIndex index(profile);
  absl::flat_hash_map<uint64_t, Work> on_streams;  // By the mark's id.
  for (size_t device = 0; device < profile.devices.size(); ++device) {
    for (const DeviceMark& mark : profile.devices[device].marks) {
      index.add_run(static_cast<uint16_t>(device), mark, on_streams[mark.id]);
    }
  }
  std::vector<std::pair<const HostMark*, Work>> ranges;
  for (const HostMark& mark : profile.marks) {
    if (mark.end_ns == mark.time_ns) continue;
    const auto ran = mark.is_stamp ? on_streams.end() : on_streams.find(mark.id);
    ranges.emplace_back(&mark, ran == on_streams.end() ? index.launched_in(mark) : ran->second);
  }
  const size_t count = ranges.size();
  return {"range_time",
          {{"Name"},
           {"Domain"},
           {"Thread"},
           {"Start Time(us)"},
           {"Host Time(us)"},
           {"Kernels"},
           {"Device Time(us)"}},
          count,
          [&profile, knows_kernels, ranges = std::move(ranges)](size_t row, RowBuilder out) {
            const auto& [mark, work] = ranges[row];
            out.add(profile.strings[mark->message],
                    mark->is_stamp ? Cell() : profile.strings[mark->domain], mark->thread,
                    Instant{mark->time_ns}, Duration{mark->end_ns - mark->time_ns},
                    knows_kernels ? Cell(work.kernels) : Cell(),
                    knows_kernels ? Cell(Duration{work.ns}) : Cell());
          }};
}

}  // namespace npuprof::inline exporting
