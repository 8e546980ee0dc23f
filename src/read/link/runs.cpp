#include "read/link/runs.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <bitset>
#include <cassert>

#include "base/sort.h"
#include "read/link/key_order.h"
#include "read/link/pairing.h"

namespace npuprof::inline read {
namespace {

// Read with the wrong layout, task ids pass for stream ids, so the right one gives fewer streams.
bool infer_expanded_streams(const Column<TaskLog>& logs) {
  const auto count_streams = [&](bool expanded) {
    std::bitset<1 << 16> seen;
    for (const TaskLog& log : logs) {
      seen.set(untangle(log.ids, expanded, log.is_subtask != 0 ? kCoreEntry : log.type).stream);
    }
    return seen.count();
  };
  return count_streams(true) < count_streams(false);
}

Clock anchored_clock(const DeviceFolder& folder, const Column<TaskLog>& logs) {
  if (folder.has_clock_sync || logs.empty()) return folder.clock;
  Clock::Setup setup = folder.clock.setup();
  setup.sync_ticks = logs.front().ticks;
  setup.sync_monotonic_ns = folder.session.start_ns - setup.wall_offset_ns + 1000;
  return Clock(setup);
}

// The HWTS sees only a part of the tasks.
void complete_logs(const Chip& chip, DeviceData& data) {
  if (chip.scheduler != Scheduler::kHwts) return;
  if (chip.logs_only_core_tasks) {
    for (TaskLog& log : data.logs) log.type = kUntypedEntry;
  }
  for (const Column<TaskLog>* more :
       {&data.vector_logs, chip.logs_only_core_tasks ? &data.cpu_logs : &data.firmware_logs}) {
    data.logs.insert(data.logs.end(), more->begin(), more->end());
  }
  sort_by_ticks(data.logs);
}

void drop_unfinished_and_early(int64_t start_ns, DeviceRuns& device) {
  size_t kept = 0;
  bool has_begun = false;
  for (size_t row = 0; row < device.runs.size(); ++row) {
    const Run run = device.runs[row];
    if (run.end_ticks == UINT64_MAX) {
      ++device.unpaired_logs;
      device.first_unfinished_ticks = std::min(device.first_unfinished_ticks, run.start_ticks);
      continue;
    }
    has_begun = has_begun || device.clock.to_ns(run.start_ticks) >= start_ns;
    if (!has_begun && device.clock.to_ns(run.end_ticks) < start_ns) continue;
    device.runs[kept] = run;
    device.types[kept] = device.types[row];
    device.batches[kept++] = device.batches[row];
  }
  device.runs.resize(kept);
  device.types.resize(kept);
  device.batches.resize(kept);
}

void convert_times(bool in_float_seconds, DeviceRuns& device) {
  device.start_ns = unset_column<int64_t>(device.runs.size());
  device.end_ns = unset_column<int64_t>(device.runs.size());
  device.duration_rest = unset_column<float>(device.runs.size());
  tbb::parallel_for(tbb::blocked_range<size_t>(0, device.runs.size(), 1 << 13), [&](auto range) {
    for (size_t row = range.begin(); row < range.end(); ++row) {
      const FineTime start = device.clock.task_time(device.runs[row].start_ticks, in_float_seconds);
      const FineTime end = device.clock.task_time(device.runs[row].end_ticks, in_float_seconds);
      device.start_ns[row] = start.ns;
      device.end_ns[row] = end.ns;
      device.duration_rest[row] = static_cast<float>(end.rest - start.rest);
    }
  });
}

}  // namespace

DeviceRuns pair_logs(const Capture& capture, const DeviceFolder& folder,
                     std::optional<bool> has_expanded_streams, DeviceData& data) {
  complete_logs(capture.chip, data);
  DeviceRuns device;
  device.scheduler = capture.chip.scheduler;
  device.unpaired_logs = data.unpaired_parts;
  device.clock = anchored_clock(folder, data.logs);
  device.has_expanded_streams =
      capture.chip.may_expand_streams &&
      (has_expanded_streams ? *has_expanded_streams : infer_expanded_streams(data.logs));
  pair_starts_with_ends(data.logs, device);
  release(data.logs);

  for (Flip& flip : data.flips) flip.stream = device.stream_of(flip.stream);
  device.counts_batches = capture.reports_flips && !device.has_wide_ids();
  if (device.counts_batches) device.batch_counter = BatchCounter(data.flips);
  device.batches.resize(device.runs.size());
  for (Row row = 0; row < device.runs.size(); ++row) {
    const Run& run = device.runs[row];
    device.batch_counter.assign(row, run.ids.stream, run.ids.task, run.start_ticks, device.batches);
  }
  drop_unfinished_and_early(folder.session.start_ns, device);
  convert_times(capture.dialect.device.clock_in_float_seconds, device);
  return device;
}

RunFinder::RunFinder(const Column<Run>& runs) : runs_(runs) {
  assert(std::ranges::is_sorted(runs, {}, [](const Run& run) { return run.start_ticks; }));
  keys_.reserve(runs.size());
  for (Row row = 0; row < runs.size(); ++row) {
    keys_.push_back({task_key(runs[row].ids.stream, runs[row].ids.task, runs[row].context), row});
  }
  sort_by_key(keys_);
}

std::pair<std::span<const RunKey>, std::span<const RunKey>> RunFinder::around(
    TaskIds ids, uint32_t context, uint64_t ticks) const {
  const std::span<const RunKey> same_id = search_.with_key(task_key(ids.stream, ids.task, context));
  const auto later = std::partition_point(same_id.begin(), same_id.end(), [&](const RunKey& each) {
    return runs_[each.run].start_ticks <= ticks;
  });
  return {{same_id.begin(), later}, {later, same_id.end()}};
}

Row RunFinder::find(TaskIds ids, uint32_t context, uint64_t ticks, bool or_nearest) const {
  const auto [started, later] = around(ids, context, ticks);
  const Row before = started.empty() ? kNoRow : started.back().run;
  if (before != kNoRow && ticks <= runs_[before].end_ticks) return before;
  if (!or_nearest) return kNoRow;
  if (later.empty()) return before;
  const Row next = later.front().run;
  const bool is_next_nearer =
      before == kNoRow || runs_[next].start_ticks - ticks < ticks - runs_[before].end_ticks;
  return is_next_nearer ? next : before;
}

Row RunFinder::find_overlapping(TaskIds ids, uint32_t context, uint64_t ticks,
                                uint64_t end_ticks) const {
  if (const Row run = find(ids, context, ticks, false); run != kNoRow) return run;
  const auto later = around(ids, context, ticks).second;
  return !later.empty() && runs_[later.front().run].start_ticks <= end_ticks ? later.front().run
                                                                             : kNoRow;
}

}  // namespace npuprof::inline read
