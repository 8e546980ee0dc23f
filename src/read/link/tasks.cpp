#include "read/link/tasks.h"

#include <absl/container/flat_hash_map.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <atomic>

#include "base/recent.h"
#include "base/resize.h"
#include "layout/names.h"
#include "read/link/key_order.h"

namespace npuprof::inline read {
namespace {

// The two clocks drift, so a task may seem to start this long before its launch.
constexpr int64_t kClockDriftNs = 20'000'000;

// The launches that a run's ids allow.
class Candidates {
 public:
  struct Found {
    std::span<const LaunchKey> keys;
    bool is_trusted;  // Otherwise host and device count the stream's batches differently.

    // One launch may have many runs: a model is loaded once.
    bool is_certain() const { return keys.size() == 1 && is_trusted; }
  };

  Candidates(const DeviceRuns& device, const DeviceLaunches& launches)
      : device_(device), launches_(launches) {}

  Found of(Row row) {
    const Run& run = device_.runs[row];
    std::span<const LaunchKey> keys =
        search_.with_key(task_key(run.ids.stream, run.ids.task, run.context));
    const bool is_trusted = device_.has_wide_ids() || trusts_batches(run.ids.stream);
    if (is_trusted && device_.counts_batches) {
      // Clang 14 cannot compile the subrange that equal_range returns.
      keys = {std::ranges::lower_bound(keys, device_.batches[row], {}, &LaunchKey::batch),
              std::ranges::upper_bound(keys, device_.batches[row], {}, &LaunchKey::batch)};
    }
    return {keys, is_trusted};
  }

 private:
  bool trusts_batches(uint16_t stream) {
    return recent_streams_.get(stream, stream, [&] {
      const auto [entry, is_new] = trusted_streams_.try_emplace(stream);
      if (is_new) entry->second = device_.batch_counter.agrees_with(launches_.batches, stream);
      return entry->second;
    });
  }

  const DeviceRuns& device_;
  const DeviceLaunches& launches_;
  KeySearch<LaunchKey> search_{launches_.keys};
  absl::flat_hash_map<uint16_t, bool> trusted_streams_;
  Recent<uint16_t, bool> recent_streams_;
};

// Chooses by time where the ids leave a choice. Runs must come in order.
class NearestLaunch {
 public:
  NearestLaunch(const DeviceLaunches& launches, const Profile& profile)
      : launches_(launches), profile_(profile), is_taken_(launches.keys.size()) {}

  const LaunchKey* take(std::span<const LaunchKey> candidates, int64_t start_ns) {
    const Launches& launches = profile_.launches;
    const auto distance = [&](const LaunchKey& key) {
      return launches.time_ns[key.launch] - start_ns;
    };
    const auto later = std::partition_point(candidates.begin(), candidates.end(),
                                            [&](const auto& key) { return distance(key) <= 0; });
    const LaunchKey* best = nullptr;
    if (later != candidates.begin()) {
      const LaunchKey& earlier = *std::prev(later);
      if (!is_taken(earlier) || launches.model[earlier.launch] != kNoModel) best = &earlier;
    }
    if (later != candidates.end() && distance(*later) < kClockDriftNs &&
        (best == nullptr || distance(*later) < -distance(*best))) {
      best = &*later;
    }
    if (best != nullptr) is_taken(*best) = true;
    return best;
  }

 private:
  std::vector<bool>::reference is_taken(const LaunchKey& key) {
    return is_taken_[static_cast<size_t>(&key - launches_.keys.data())];
  }

  const DeviceLaunches& launches_;
  const Profile& profile_;
  std::vector<bool> is_taken_;
};

void add_rows(DeviceRuns& device, Tasks& tasks) {
  move_to_end(device.start_ns, tasks.start_ns);
  move_to_end(device.end_ns, tasks.end_ns);
  move_to_end(device.duration_rest, tasks.duration_rest);
  std::apply([rows = tasks.size()](auto&... columns) { resize_together(rows, columns...); },
             tasks.columns());
}

const NumberNames& entry_names(Scheduler scheduler) {
  if (scheduler == Scheduler::kWideStars) return wide_entry_names();
  return scheduler == Scheduler::kStars ? queue_entry_names() : hwts_entry_names();
}

void copy_runs(const DeviceRuns& device, uint16_t device_index, Row first, Profile& profile) {
  Tasks& tasks = profile.tasks;
  std::array<std::array<StringId, 64>, 2> type_names{};  // For tasks, then for subtasks.
  for (Row row = 0; row < device.runs.size(); ++row) {
    const bool is_subtask = device.runs[row].context != kNoContext;
    StringId& name = type_names[is_subtask ? 1 : 0][device.types[row]];
    if (name == StringId::kNotAvailable) {
      const NumberNames& names = is_subtask ? subtask_type_names() : entry_names(device.scheduler);
      name = profile.strings.intern(names.name_or_number(device.types[row]));
    }
    const Row task = first + row;
    const ReportedIds ids = device.shown(device.runs[row].ids);
    tasks.device_type[task] = name;
    tasks.device[task] = device_index;
    tasks.stream[task] = ids.stream;
    tasks.task[task] = ids.task;
    tasks.context[task] = device.runs[row].context;
    tasks.counters[task] = kNoRow;
  }
}

void set_launch(Row task, const LaunchKey& key, Profile& profile) {
  Tasks& tasks = profile.tasks;
  tasks.batch[task] = key.batch;
  tasks.launch[task] = tasks.global_id[task] = key.launch;
  tasks.op[task] = profile.launches.op[key.launch];
}

// These are nearly all, and they do not depend on each other. The others get no launch.
void match_certain(const DeviceRuns& device, const DeviceLaunches& launches, Row first,
                   Profile& profile) {
  const tbb::blocked_range<Row> rows(0, static_cast<Row>(device.runs.size()), 1 << 13);
  tbb::parallel_for(rows, [&](const auto& range) {
    Candidates candidates(device, launches);
    for (Row row = range.begin(); row < range.end(); ++row) {
      if (const Candidates::Found found = candidates.of(row); found.is_certain()) {
        set_launch(first + row, found.keys.front(), profile);
      } else {
        profile.tasks.launch[first + row] = profile.tasks.op[first + row] = kNoRow;
      }
    }
  });
}

void match_others(const DeviceRuns& device, const DeviceLaunches& launches, Row first,
                  Row& next_global_id, Profile& profile) {
  Tasks& tasks = profile.tasks;
  Candidates candidates(device, launches);
  NearestLaunch nearest(launches, profile);
  absl::flat_hash_map<std::pair<uint64_t, uint32_t>, Row> unlaunched_ids;
  for (Row row = first; row < tasks.size(); ++row) {
    if (tasks.launch[row] != kNoRow) continue;
    if (const LaunchKey* key = nearest.take(candidates.of(row - first).keys, tasks.start_ns[row])) {
      set_launch(row, *key, profile);
      continue;
    }
    tasks.batch[row] = device.batches[row - first];
    const TaskIds ids = device.runs[row - first].ids;
    const auto [entry, is_new] = unlaunched_ids.try_emplace(
        {task_key(ids.stream, ids.task, tasks.batch[row]), tasks.context[row]}, next_global_id);
    if (is_new) ++next_global_id;
    tasks.global_id[row] = entry->second;
  }
}

uint64_t family_key(const Tasks& tasks, Row row) {
  return task_key(tasks.stream[row], static_cast<uint16_t>(tasks.task[row]), tasks.batch[row]);
}

void find_families(Row first, Tasks& tasks) {
  struct Family {
    uint8_t flags = 0;
    uint32_t rows = 0;
  };
  absl::flat_hash_map<uint64_t, Family> families;
  for (Row row = first; row < tasks.size(); ++row) {
    if (tasks.context[row] == kNoContext) continue;
    families[family_key(tasks, row)].flags |=
        tasks.context[row] == 0 ? Tasks::kHasFirstSubtask : Tasks::kHasLaterSubtasks;
  }
  if (families.empty()) return;
  const auto for_each_row = [&](auto visit) {
    tbb::parallel_for(tbb::blocked_range<size_t>(first, tasks.size(), 1 << 13), [&](auto range) {
      for (auto row = static_cast<Row>(range.begin()); row < range.end(); ++row) visit(row);
    });
  };
  for_each_row([&](Row row) {
    const auto found = families.find(family_key(tasks, row));
    if (found == families.end()) return;
    std::atomic_ref(found->second.rows).fetch_add(1, std::memory_order_relaxed);
    tasks.family[row] = found->second.flags;
  });
  for_each_row([&](Row row) {
    if (tasks.family[row] != 0 && families.at(family_key(tasks, row)).rows > 1) {
      tasks.family[row] |= Tasks::kHasSeveralRows;
    }
  });
}

}  // namespace

std::string_view core_type_of(const Run& run, uint8_t type, Scheduler scheduler) {
  if (run.context == kNoContext) {
    // Cube and vector kernels share one type of queue entry.
    const std::string_view name = entry_names(scheduler).find(type);
    if (name == "AI_CORE" || name == "AIV_SQE") return "N/A";
    return name == "AI_CPU" || name.starts_with("AICPU") ? "AI_CPU" : "";
  }
  if (type == kCubeSubtask) return "AI_CORE";
  if (type == kVectorSubtask) return "AI_VECTOR_CORE";
  const bool is_mixed = type == kMixedCubeSubtask || type == kMixedVectorSubtask;
  return is_mixed ? subtask_type_names().find(type) : "";
}

void add_tasks(DeviceRuns& device, uint16_t device_index, DeviceLaunches& launches,
               Row& next_global_id, Profile& profile) {
  Tasks& tasks = profile.tasks;
  const auto first = static_cast<Row>(tasks.size());
  add_rows(device, tasks);
  tbb::parallel_invoke([&] { copy_runs(device, device_index, first, profile); },
                       [&] { sort_by_key(launches.keys); });
  match_certain(device, launches, first, profile);
  match_others(device, launches, first, next_global_id, profile);
  find_families(first, tasks);
}

void add_unnamed_operators(const DeviceRuns& device, Row first_task, Operators& operators,
                           Profile& profile) {
  Tasks& tasks = profile.tasks;
  for (Row row = first_task; row < tasks.size(); ++row) {
    if (tasks.launch[row] != kNoRow || tasks.wraps_subtasks(row)) continue;
    const std::string_view core_type = core_type_of(
        device.runs[row - first_task], device.types[row - first_task], device.scheduler);
    if (!core_type.empty()) {
      tasks.op[row] = operators.add({.core_type = profile.strings.intern(core_type)});
    }
  }
}

void apply_block_counts(const DeviceRuns& device, const Column<BlockCount>& counts, Row first_task,
                        Operators& operators, Profile& profile) {
  if (counts.empty()) return;
  const RunFinder finder(device.runs);
  for (const auto& [ticks, choice] : counts) {
    for (const uint32_t context : {uint32_t{0}, kNoContext}) {
      const Row run =
          finder.find({device.stream_of(choice.stream), choice.task}, context, ticks, true);
      if (run == kNoRow || profile.tasks.op[first_task + run] == kNoRow) continue;
      const Row task = first_task + run;
      Operator op = operators[profile.tasks.op[task]];
      op.blocks = choice.blocks;
      op.partner_blocks = op.blocks * choice.partner_ratio;
      profile.tasks.op[task] = operators.add(op);
      if (const Row launch = profile.tasks.launch[task]; launch != kNoRow) {
        profile.launches.op[launch] = profile.tasks.op[task];
      }
    }
  }
}

}  // namespace npuprof::inline read
