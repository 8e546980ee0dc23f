// Tells what each slice of a timeline is, and gives it to the trace.
#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "base/timings.h"
#include "model/trace/names.h"
#include "read/import/readers.h"
#include "read/import/timeline_events.h"

namespace npuprof::inline read {
namespace {

bool is_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

// A task without an operator has its type as its name, and all such types are in capitals.
bool is_kernel(std::string_view name, std::string_view task_type) {
  if (name == task_type) return false;
  // At level 0, releases of early 2024 give this type to nearly all tasks.
  if (task_type == "Other") return std::ranges::any_of(name, absl::ascii_islower);
  return task_type.starts_with("KERNEL_") || task_type.starts_with("MIX_") ||
         is_any(task_type, {"AI_CORE", "AI_VECTOR_CORE", "AI_CPU", "AIV_SQE", "AIC", "AIV", "DSA",
                            "DSA_SQE", "DVPP"});
}

bool is_gpu_call(std::string_view category) {
  return is_any(category, {"cuda_runtime", "cuda_driver", "Runtime"});
}

bool is_collective_layer(std::string_view name) { return is_any(name, {"HCCL", "Communication"}); }

std::optional<SpanKind> kind_on_host(std::string_view process, std::string_view category) {
  if (category == "python_function") return SpanKind::kFunction;
  if (category == "GC") return SpanKind::kCollection;
  if (category == "mark") return SpanKind::kMark;
  if (is_any(category, {"enqueue", "dequeue"})) return SpanKind::kQueue;
  if (is_any(process, {"Python", "MindSpore"}) ||
      is_any(category, {"cpu_op", "Operator", "user_annotation"})) {
    return SpanKind::kOperator;
  }
  return std::nullopt;
}

class TimelineReader {
 public:
  TimelineReader(KeptTimeline timeline, TraceBuilder& builder, bool has_capture)
      : metadata_(std::move(timeline.metadata)),
        chunks_(std::move(timeline.chunks)),
        builder_(builder),
        trace_(builder.trace),
        has_work_(!trace_.kernels.empty() || !trace_.collectives.empty()),
        has_capture_(has_capture) {
    for (Row row = 0; row < trace_.collectives.size(); ++row) {
      collectives_[trace_.collectives[row].name] = row;
    }
  }

  void place_all() {
    if (metadata_.rank) trace_.rank = metadata_.rank;
    survey();
    for (KeptEvents& chunk : chunks_) {
      const std::vector<Meaning> meanings = meanings_of(chunk);
      for (const KeptSlice& slice : chunk.slices)
        place(slice, chunk.sorts[slice.sort], meanings[slice.sort]);
      release(chunk.slices);
    }
    for (auto& entry : group_tracks_) std::ranges::sort(entry.second);
    for (KeptEvents& chunk : chunks_) {
      for (auto& [process, task] : chunk.transfers) place_transfer(process, task);
      for (const auto& [process, reading] : chunk.frequencies) {
        if (!has_capture_ && takes(process)) trace_.core_mhz.push_back(reading);
      }
    }
    if (!trace_.is_gpu || gpu_calls_.empty()) place_arrows();
  }

 private:
  enum class Role : uint8_t {
    kNone,
    kOnHost,
    kGpuKernel,
    kGpuCopy,
    kGpuCall,
    kCall,
    kCallIfNamedSo,
    kOnNpu,
    kCollective,
    kOverlap
  };
  struct Meaning {
    Role role;
    SpanKind kind = {};
  };

  Meaning meaning_of(const SliceSort& sort) {
    const std::string_view category = trace_.strings.view(sort.category);
    const std::string& process = metadata_.processes[sort.process].name;
    if (const auto kind = kind_on_host(process, category))
      return {has_capture_ && kind == SpanKind::kMark ? Role::kNone : Role::kOnHost, *kind};
    if (has_capture_) return {Role::kNone};
    if (is_any(category, {"kernel", "Kernel"})) return {Role::kGpuKernel};
    if (is_any(category, {"gpu_memcpy", "gpu_memset", "Memcpy", "Memset"})) return {Role::kGpuCopy};
    if (is_gpu_call(category)) return {Role::kGpuCall};
    if (process == "CANN") return {Role::kCall};
    if (process.empty() && category.empty()) return {Role::kCallIfNamedSo};
    if (process == "Ascend Hardware") return {Role::kOnNpu};
    if (is_collective_layer(process)) return {Role::kCollective};
    return {process == "Overlap Analysis" ? Role::kOverlap : Role::kNone};
  }

  std::vector<Meaning> meanings_of(const KeptEvents& chunk) {
    std::vector<Meaning> meanings;
    meanings.reserve(chunk.sorts.size());
    for (const SliceSort& sort : chunk.sorts) meanings.push_back(meaning_of(sort));
    return meanings;
  }

  // A GPU's kernel may precede its call in the file. Room made in advance spares the columns from
  // growing, which would need twice their size.
  void survey() {
    size_t calls = 0, operators = 0, tasks = 0;
    for (KeptEvents& chunk : chunks_) {
      const std::vector<Meaning> meanings = meanings_of(chunk);
      for (KeptSlice& slice : chunk.slices) {
        slice.start_ns += metadata_.base_ns;
        slice.end_ns += metadata_.base_ns;
        const Role role = meanings[slice.sort].role;
        if (role == Role::kGpuCall && slice.number != kNoPlace) gpu_calls_[slice.number] = slice;
        calls += role == Role::kCall || role == Role::kGpuCall ? 1 : 0;
        operators += role == Role::kOnHost ? 1 : 0;
        tasks += role == Role::kOnNpu || role == Role::kGpuKernel ? 1 : 0;
      }
    }
    trace_.calls.reserve(trace_.calls.size() + calls);
    if (builder_.wants(Detail::kContext))
      trace_.operators.reserve(trace_.operators.size() + operators);
    if (!has_work_) trace_.kernels.reserve(tasks);
  }

  void place_arrows() {
    size_t count = 0;
    for (const KeptEvents& chunk : chunks_) count += chunk.tails.size();
    absl::flat_hash_map<uint64_t, const ArrowTail*> tails(count);
    for (const KeptEvents& chunk : chunks_) {
      for (const ArrowTail& tail : chunk.tails) tails[tail.arrow] = &tail;
    }
    const int64_t base_ns = metadata_.base_ns;
    for (KeptEvents& chunk : chunks_) {
      for (const ArrowHead& head : chunk.heads) {
        const auto tail = tails.find(head.arrow);
        if (tail == tails.end() || !takes(head.process)) continue;
        TraceBuilder::Arrow arrow{head.time_ns + base_ns, tail->second->time_ns + base_ns,
                                  tail->second->thread};
        if (!trace_.is_gpu) {
          const bool is_collective = is_collective_layer(metadata_.processes[head.process].name);
          arrow.target =
              is_collective ? TraceBuilder::Arrow::kCollective : TraceBuilder::Arrow::kTask;
        }
        if (head.is_launch() && !has_capture_) builder_.note_launch(arrow);
        if (!head.is_launch() || trace_.is_gpu) builder_.note_origin(arrow);
      }
      release(chunk.heads);
    }
  }

  bool takes(uint64_t process) {
    const auto [device, is_new] = devices_.try_emplace(process);
    if (is_new) device->second = metadata_.device_of(process);
    return !device->second || builder_.takes_device(*device->second);
  }

  void place(const KeptSlice& slice, const SliceSort& sort, Meaning meaning) {
    const Work work{.start_ns = slice.start_ns, .end_ns = slice.end_ns, .stream = slice.thread};
    const std::string_view name = trace_.strings.view(slice.name);
    switch (meaning.role) {
      case Role::kNone:
        break;
      case Role::kOnHost: {
        OperatorSpan op{slice, meaning.kind, sort.detail, sort.data_types, sort.stack};
        op.sequence = slice.number;
        if (meaning.kind == SpanKind::kCollection) op.name = builder_.word(kCollectionName);
        return builder_.add_operator(op);
      }
      case Role::kGpuKernel:
      case Role::kGpuCopy:
        trace_.is_gpu = true;
        if (takes(sort.process)) place_on_gpu(slice, work, meaning.role == Role::kGpuCopy);
        break;
      case Role::kGpuCall:
        return trace_.calls.push_back(slice);
      case Role::kCall:
      case Role::kCallIfNamedSo:
        if (meaning.role == Role::kCall || mentions(name, "@")) place_call(slice);
        break;
      case Role::kOnNpu:
        if (takes(sort.process)) place_on_npu(slice, sort, work);
        break;
      case Role::kCollective:
        if (takes(sort.process)) place_collective(slice, sort, work);
        break;
      case Role::kOverlap:
        if (name == "Computing" && takes(sort.process))
          builder_.note_stated_computing({work.start_ns, work.end_ns});
        break;
    }
  }

  // The timeline puts a call's level and an "@" before its name.
  void place_call(HostSpan call) {
    const auto [name, is_new] = call_names_.try_emplace(call.name);
    if (is_new) {
      const std::string_view whole = trace_.strings.view(call.name);
      name->second = builder_.word(whole.substr(whole.find('@') + 1));
    }
    call.name = name->second;
    trace_.calls.push_back(call);
  }

  void place_on_gpu(const KeptSlice& slice, Work work, bool is_copy) {
    const std::string_view name = trace_.strings.view(slice.name);
    if (const auto found = gpu_calls_.find(slice.number); found != gpu_calls_.end()) {
      const HostSpan& call = found->second;
      work.launch_ns = call.start_ns;
      work.launch_thread = call.thread;
      work.is_replayed = mentions(trace_.strings.view(call.name), "GraphLaunch");
      builder_.note_origin({work.start_ns, call.start_ns, call.thread});
    }
    if (is_copy) return builder_.add_other_task(work, slice.name);
    if (name.starts_with("nccl")) {
      builder_.add_collective(work, name);
      return;
    }
    work.kind = builder_.kind_row({slice.name});
    builder_.add_kernel(work);
  }

  void place_on_npu(const KeptSlice& slice, const SliceSort& sort, Work work) {
    const std::string_view name = trace_.strings.view(slice.name);
    if (trace_.strings.view(sort.category) == "Iteration Time") {
      return builder_.mark_device_step(name.substr(name.rfind(' ') + 1),
                                       {work.start_ns, work.end_ns});
    }
    if (sort.detail == StringId::kEmpty) return;
    const auto [kind, is_new] = kinds_.try_emplace({slice.name, sort.detail}, kNoRow);
    if (is_new && is_kernel(name, trace_.strings.view(sort.detail)))
      kind->second = has_work_ ? 0 : builder_.kind_row({.name = slice.name, .core = sort.detail});
    if (kind->second == kNoRow) return builder_.add_other_task(work, slice.name, slice.number);
    if (has_work_) return builder_.note_core(work.start_ns, sort.detail);
    work.kind = kind->second;
    builder_.add_kernel(work);
  }

  // The layer also has each collective's tasks, on tracks named "Plane N".
  void place_collective(const KeptSlice& slice, const SliceSort& sort, const Work& work) {
    const TimelineProcess& process = metadata_.processes[sort.process];
    const std::string_view name = trace_.strings.view(slice.name);
    const auto track = process.thread_names.find(slice.thread);
    const bool is_on_own_track =
        track != process.thread_names.end() && mentions(track->second, "Communication");
    auto row = static_cast<Row>(trace_.collectives.size());
    if (const auto found = collectives_.find(slice.name); found != collectives_.end()) {
      row = found->second;
    } else if (!split_collective_name(name).group.empty() ||
               (is_on_own_track && collectives_.empty())) {
      builder_.add_collective(work, name);
    } else {
      return;
    }
    trace_.collectives[row].bytes = sort.bytes;
    group_tracks_[{sort.process, slice.thread}].emplace_back(work.start_ns, row);
  }

  // A group's planes follow the track of its collectives.
  void place_transfer(uint64_t process, CollectiveTask task) {
    const auto later_track = group_tracks_.upper_bound({process, task.plane});
    if (later_track == group_tracks_.begin()) return;
    const auto& [track, runs] = *std::prev(later_track);
    const auto later =
        std::ranges::upper_bound(runs, std::pair(task.span.start_ns + kSameTimeNs / 2, kNoRow));
    if (track.first != process || later == runs.begin()) return;
    task.collective = later[-1].second;
    builder_.add_transfer(task);
  }

  TimelineMetadata metadata_;
  std::vector<KeptEvents> chunks_;
  TraceBuilder& builder_;
  Trace& trace_;
  bool has_work_;
  bool has_capture_;  // A database has given all but the framework's events.
  absl::flat_hash_map<uint64_t, std::optional<uint32_t>> devices_;  // By process.
  absl::flat_hash_map<StringId, Row> collectives_;
  absl::flat_hash_map<StringId, StringId> call_names_;
  // By a task's name and type. It is kNoRow for a task that is no kernel.
  absl::flat_hash_map<std::pair<StringId, StringId>, Row> kinds_;
  absl::flat_hash_map<uint32_t, HostSpan> gpu_calls_;
  // By process and track, each collective's start and row.
  std::map<std::pair<uint64_t, uint32_t>, std::vector<std::pair<int64_t, Row>>> group_tracks_;
};

}  // namespace

void read_timeline(const ExportFiles::Paths& slices, TraceBuilder& builder, TimelineEvents wanted) {
  TimedPass pass("parse the timeline");
  KeptTimeline timeline = keep_timeline(slices, builder);
  const Phrase fault = timeline.fault;
  pass.next("place its events");
  TimelineReader(std::move(timeline), builder, wanted == TimelineEvents::kOfFramework).place_all();
  if (!fault.empty()) throw InputError(fault);
}

}  // namespace npuprof::inline read
