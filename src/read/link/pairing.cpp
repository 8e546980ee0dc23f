// A device logs the start and the end of each task. An end belongs to the latest start with the
// same ids, unless that start already has an end.
//
// The log is cut into parts by time, and each thread owns the starts of one part. It reads on past
// its part only until each of those has met its end, or a later start with the same ids.
#include "read/link/pairing.h"

#include <absl/container/flat_hash_map.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cassert>
#include <numeric>

#include "base/threads.h"

namespace npuprof::inline read {
namespace {

constexpr size_t kLeastLogsInPart = 1 << 13;

class PartPairer {
 public:
  PartPairer(DeviceRuns& device, Row first_run) : device_(device), next_run_(first_run) {}

  // Returns how many runs got an end.
  size_t pair(std::span<const TaskLog> own, std::span<const TaskLog> later) && {
    // Most tasks end before the next one starts, so the latest is kept apart from the others.
    std::optional<Key> latest;
    for (const TaskLog& log : own) {
      const Run run = run_of(log);
      const Key key = key_of(run, log);
      if (log.is_end == 0) {
        if (latest) running_[*latest] = next_run_ - 1;
        latest = key;
        device_.runs[next_run_] = run;
        device_.types[next_run_++] = log.type;
      } else if (latest == key) {
        end(next_run_ - 1, log);
        latest.reset();
        if (!running_.empty()) running_.erase(key);
      } else {
        settle(key, log);
      }
    }
    if (latest) running_[*latest] = next_run_ - 1;
    for (auto log = later.begin(); log != later.end() && !running_.empty(); ++log)
      settle(key_of(run_of(*log), *log), *log);
    return ended_;
  }

 private:
  using Key = std::pair<uint64_t, uint8_t>;

  Run run_of(const TaskLog& log) const {
    const bool is_subtask = log.is_subtask != 0;
    return {log.ticks, UINT64_MAX, is_subtask ? log.context : kNoContext,
            device_.ids_of(log.ids, is_subtask ? kCoreEntry : log.type)};
  }
  static Key key_of(const Run& run, const TaskLog& log) {
    return {task_key(run.ids.stream, run.ids.task, run.context), log.subtask_thread};
  }
  void end(Row run, const TaskLog& log) {
    device_.runs[run].end_ticks = log.ticks;
    ++ended_;
  }
  void settle(const Key& key, const TaskLog& log) {
    const auto found = running_.find(key);
    if (found == running_.end()) return;
    if (log.is_end != 0) end(found->second, log);
    running_.erase(found);
  }

  DeviceRuns& device_;
  Row next_run_;
  absl::flat_hash_map<Key, Row> running_;
  size_t ended_ = 0;
};

}  // namespace

void pair_starts_with_ends(const Column<TaskLog>& logs, DeviceRuns& device) {
  assert(std::ranges::is_sorted(logs, {}, [](const TaskLog& log) { return log.ticks; }));
  const size_t parts = parts_worth_making(logs.size() / kLeastLogsInPart);
  const auto from = [&](size_t part) {
    return std::span(logs).subspan(logs.size() * part / parts);
  };
  const auto own = [&](size_t part) {
    return from(part).first(from(part).size() - from(part + 1).size());
  };
  std::vector<Row> first_runs(parts + 1);
  tbb::parallel_for(size_t{0}, parts, [&](size_t part) {
    first_runs[part + 1] = static_cast<Row>(
        std::ranges::count_if(own(part), [](const TaskLog& log) { return log.is_end == 0; }));
  });
  std::partial_sum(first_runs.begin(), first_runs.end(), first_runs.begin());
  device.runs = unset_column<Run>(first_runs.back());
  device.types = unset_column<uint8_t>(first_runs.back());
  std::vector<size_t> ended(parts);
  tbb::parallel_for(size_t{0}, parts, [&](size_t part) {
    ended[part] = PartPairer(device, first_runs[part]).pair(own(part), from(part + 1));
  });
  device.unpaired_logs +=
      logs.size() - device.runs.size() - std::reduce(ended.begin(), ended.end());
}

}  // namespace npuprof::inline read
