// The passes of interpret.h that decide what a task is.
#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/distinct.h"
#include "base/sort.h"
#include "base/statistics.h"
#include "model/trace/coverage.h"
#include "model/trace/interpret.h"
#include "model/trace/names.h"

namespace npuprof::inline model {
namespace {

constexpr size_t kMinKernelsInsideOverlong = 16, kMinKernelsToCompare = 4;
constexpr int64_t kOverlongFactor = 100;
// Each kernel with so many inside it costs a search of its own, so their number is limited.
constexpr size_t kMaxOverlongSuspects = 64;

// A stream's task ids start over after 65,535 tasks. Ids that come again with fewer than this in
// between are those of a graph.
constexpr size_t kMaxTasksOfGraph = 60'000;

template <class Item>
void merge_into(const Column<Item>& more, Column<Item>& items) {
  const auto earlier = std::ssize(items);
  items.insert(items.end(), more.begin(), more.end());
  std::inplace_merge(items.begin(), items.begin() + earlier, items.end(), kOuterFirst);
}

// Returns an item of the task's stream that lies inside the task, or null. Tasks must come in order
// of start, since the items that start earlier are taken off `items`.
const Work* first_inside(const Work& task, std::span<const Work>& items) {
  constexpr size_t kMaxLookedAt = 64;
  while (!items.empty() && items.front().start_ns < task.start_ns) items = items.subspan(1);
  for (const Work& each : items.first(std::min(items.size(), kMaxLookedAt))) {
    if (each.start_ns >= task.end_ns) break;
    // Rounding may put the start of the next task just before the end of this one.
    const bool is_inside = each.start_ns + each.duration_ns() / 2 < task.end_ns - kSameTimeNs / 10;
    if (&each != &task && each.stream == task.stream && is_inside && each.duration_ns() > 0)
      return &each;
  }
  return nullptr;
}

class UnnamedTasks {
 public:
  explicit UnnamedTasks(Trace& trace) : trace_(trace) {
    for (const Work& task : trace.other_tasks) {
      const auto [known, is_new] = is_of_core_.try_emplace(task.kind);
      if (is_new) known->second = is_core_task(type_of(task));
      if (!known->second) continue;
      StreamTasks& stream = streams_[task.stream];
      ++stream.runs;
      stream.ids.insert(task.op);
    }
  }

  void count() {
    if (streams_.empty()) return;
    const Coverage communication = coverage_of(trace_.collectives);
    Column<Work> kernels, others;
    Column<CollectiveRun> collectives;
    std::span<const Work> later_kernels = trace_.kernels, later_tasks = trace_.other_tasks;
    for (const Work& task : trace_.other_tasks) {
      if (!is_of_core_[task.kind] || first_inside(task, later_kernels) != nullptr) {
        others.push_back(task);
      } else if (const Work* part = first_inside(task, later_tasks)) {
        // It only wraps subtasks, which are a mixed kernel's or a collective's.
        others.push_back(task);
        if (!is_of_core_[part->kind] && communication.within({task.start_ns, task.end_ns}) == 0)
          collectives.push_back(as_collective(task));
      } else {
        kernels.push_back(as_kernel(task));
      }
    }
    trace_.other_tasks = std::move(others);
    trace_.differs_from_vendor |= !kernels.empty() || !collectives.empty();
    merge_into(kernels, trace_.kernels);
    merge_into(collectives, trace_.collectives);
  }

 private:
  struct StreamTasks {
    size_t runs = 0;
    absl::flat_hash_set<uint32_t> ids;
  };

  std::string_view type_of(const Work& task) const {
    return trace_.strings.view(static_cast<StringId>(task.kind));
  }

  // A graph's task keeps its id from replay to replay, so the id can serve as its name.
  Work as_kernel(Work task) {
    const StreamTasks& stream = streams_[task.stream];
    const bool has_id = task.op != kNoPlace && 2 * stream.ids.size() <= stream.runs &&
                        stream.ids.size() < kMaxTasksOfGraph;
    const auto [kind, is_new] = kinds_.try_emplace(
        {task.kind, has_id ? task.stream : 0, has_id ? task.op : kNoPlace}, trace_.kinds.size());
    if (is_new) {
      const std::string type = fmt::format("(unnamed {})", type_of(task));
      const std::string name =
          has_id ? fmt::format("{} task {} of stream {}", type, task.op, task.stream) : type;
      trace_.kinds.push_back({.name = trace_.strings.intern(name),
                              .type = trace_.strings.intern(type),
                              .core = static_cast<StringId>(task.kind),
                              .role = KernelRole::kUnnamed});
    }
    task.kind = kind->second;
    task.op = kNoRow;
    return task;
  }

  CollectiveRun as_collective(Work task) {
    task.op = kNoRow;
    const StringId name = trace_.strings.intern("(unnamed collective)");
    return {task, name, name, StringId::kEmpty};
  }

  Trace& trace_;
  absl::flat_hash_map<Row, bool> is_of_core_;  // By the task's type.
  absl::flat_hash_map<uint32_t, StreamTasks> streams_;
  absl::flat_hash_map<std::tuple<Row, uint32_t, uint32_t>, Row> kinds_;
};

}  // namespace

std::vector<std::string> cut_overlong_kernels(Trace& trace) {
  std::vector<std::string> names;
  Column<Work>& kernels = trace.kernels;
  size_t suspects = 0;
  for (size_t row = 0; row + kMinKernelsInsideOverlong < kernels.size(); ++row) {
    Work& kernel = kernels[row];
    // A summary of level 0 has no streams, and so all of its kernels have stream 0.
    if (kernels[row + kMinKernelsInsideOverlong].start_ns >= kernel.end_ns ||
        (kernel.stream == 0 && !trace.is_gpu)) {
      continue;
    }
    constexpr size_t kMaxLookedAt = 16 * kMinKernelsInsideOverlong;
    const std::span later =
        std::span(kernels).subspan(row + 1, std::min(kMaxLookedAt, kernels.size() - row - 1));
    const auto is_inside = [&](const Work& each) {
      return each.stream == kernel.stream && each.start_ns < kernel.end_ns;
    };
    if (static_cast<size_t>(std::ranges::count_if(later, is_inside)) < kMinKernelsInsideOverlong)
      continue;
    if (++suspects > kMaxOverlongSuspects) break;
    std::vector<int64_t> durations_ns;
    for (const Work& each : kernels) {
      if (each.kind == kernel.kind) durations_ns.push_back(each.duration_ns());
    }
    const int64_t usual_ns = lower_median(durations_ns);
    if (durations_ns.size() < kMinKernelsToCompare ||
        kernel.duration_ns() / kOverlongFactor <= usual_ns) {
      continue;
    }
    kernel.end_ns = kernel.start_ns + usual_ns;
    names.emplace_back(trace.name_of(kernel));
  }
  return names;
}

bool is_core_task(std::string_view type) {
  constexpr auto kTypes = std::to_array<std::string_view>(
      {"AI_CORE", "AI_VECTOR_CORE", "AIV_SQE", "AI_CPU", "AIC", "AIV", "MIX_AIC", "MIX_AIV",
       "FUSION", "KERNEL_AICORE", "KERNEL_AIVEC", "KERNEL_MIX_AIC", "KERNEL_MIX_AIV"});
  return std::ranges::find(kTypes, type) != kTypes.end();
}

void count_unnamed_tasks(Trace& trace) { UnnamedTasks(trace).count(); }

void count_communicating_kernels(const Interpretation& interpretation, Trace& trace) {
  absl::flat_hash_map<StringId, bool> by_type;
  std::vector<bool> communicates;
  communicates.reserve(trace.kinds.size());
  for (const KernelKind& kind : trace.kinds) {
    const auto [known, is_new] = by_type.try_emplace(kind.type);
    if (is_new) known->second = is_communicating_kernel(trace.strings.view(kind.type));
    const auto is_named = [&](const std::string& word) {
      return mentions(trace.strings.view(kind.name), word) ||
             mentions(trace.strings.view(kind.type), word);
    };
    communicates.push_back(known->second ||
                           std::ranges::any_of(interpretation.communicating, is_named));
  }
  if (std::ranges::count(communicates, true) == 0) return;
  Column<CollectiveRun> runs;
  std::erase_if(trace.kernels, [&](const Work& kernel) {
    if (!communicates[kernel.kind]) return false;
    const KernelKind& kind = trace.kind_of(kernel);
    runs.push_back({kernel, kind.name, kind.type, StringId::kEmpty});
    runs.back().is_kernel = true;
    return true;
  });
  merge_into(runs, trace.collectives);
  trace.differs_from_vendor |= !runs.empty();
}

void tell_schedulers_apart(Trace& trace) {
  constexpr size_t kMaxLookedAt = 8;
  std::vector<bool> is_on_cpu;
  is_on_cpu.reserve(trace.kinds.size());
  for (const KernelKind& kind : trace.kinds)
    is_on_cpu.push_back(is_ai_cpu(trace.strings.view(kind.core)));
  if (std::ranges::count(is_on_cpu, true) == 0) return;
  absl::flat_hash_map<Row, Row> as_scheduler;
  const std::span kernels(trace.kernels);
  for (size_t row = 0; row < kernels.size(); ++row) {
    Work& task = kernels[row];
    if (!is_on_cpu[task.kind]) continue;
    const auto is_its_kernel = [&](const Work& other) {
      return !is_on_cpu[other.kind] && trace.kind_of(other).name == trace.kind_of(task).name &&
             other.start_ns < task.end_ns && task.start_ns < other.end_ns;
    };
    const size_t first = row - std::min(row, kMaxLookedAt);
    const std::span near =
        kernels.subspan(first, std::min(2 * kMaxLookedAt, kernels.size() - first));
    if (std::ranges::none_of(near, is_its_kernel)) continue;
    const auto [known, is_new] = as_scheduler.try_emplace(task.kind, trace.kinds.size());
    if (!is_new) continue;
    KernelKind kind = trace.kind_of(task);
    kind.type = trace.strings.intern(fmt::format("{} (scheduler)", trace.strings.view(kind.type)));
    kind.role = KernelRole::kScheduler;
    trace.kinds.push_back(kind);
  }
  // A task that ends just before its kernel starts is the same scheduler.
  for (Work& task : trace.kernels) {
    if (const auto found = as_scheduler.find(task.kind); found != as_scheduler.end())
      task.kind = found->second;
  }
}

}  // namespace npuprof::inline model
