// What a slice is depends on the name of its process, which may come later in the file. So slices
// and arrows are kept, in short, until the end.
#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "model/trace/names.h"
#include "read/import/readers.h"
#include "read/import/timeline_processes.h"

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
  TimelineReader(TraceBuilder& builder, bool has_capture)
      : builder_(builder),
        trace_(builder.trace),
        has_work_(!trace_.kernels.empty() || !trace_.collectives.empty()),
        has_capture_(has_capture) {
    for (Row row = 0; row < trace_.collectives.size(); ++row) {
      collectives_[trace_.collectives[row].name] = row;
    }
  }

  void add(const TraceEvent& event) {
    if (event.phase == "M") return metadata_.add(event);
    const std::optional<int64_t> time_ns = microseconds_to_ns(event.time);
    if (!time_ns) return;
    if (event.phase == "X") add_slice(event, *time_ns);
    if (event.phase == "C" && event.name == "AI Core Freq") add_frequency(event, *time_ns);
    if (event.phase == "s" || event.phase == "f") add_arrow_end(event, *time_ns);
  }

  void finish() {
    const int64_t base_ns = metadata_.base_ns;
    if (metadata_.rank) trace_.rank = metadata_.rank;
    for (KeptSlice& slice : slices_) {
      slice.start_ns += base_ns;
      slice.end_ns += base_ns;
      if (slice.number != kNoPlace && is_gpu_call(trace_.strings.view(slice.category)))
        gpu_calls_[slice.number] = &slice;
    }
    for (const KeptSlice& slice : slices_) place(slice);
    place_transfers();
    for (const auto& [process, reading] : frequencies_) {
      if (!has_capture_ && takes(process)) trace_.core_mhz.push_back(reading);
    }
    for (const ArrowHead& head : heads_) {
      const auto tail = tails_.find(head.arrow);
      if (tail == tails_.end() || !takes(head.process)) continue;
      TraceBuilder::Arrow arrow{head.time_ns + base_ns, tail->second.first + base_ns,
                                tail->second.second};
      if (!trace_.is_gpu) {
        const bool is_collective = is_collective_layer(metadata_.processes[head.process].name);
        arrow.target =
            is_collective ? TraceBuilder::Arrow::kCollective : TraceBuilder::Arrow::kTask;
      }
      if (trace_.is_gpu && !gpu_calls_.empty()) continue;
      if (head.is_launch && !has_capture_) builder_.note_launch(arrow);
      if (!head.is_launch || trace_.is_gpu) builder_.note_origin(arrow);
    }
  }

 private:
  struct KeptSlice : HostSpan {
    uint64_t process;
    StringId category;
    StringId detail;  // A task's type, or an operator's shapes.
    StringId data_types, stack;
    uint64_t bytes;
    // A task's id, an operator's sequence number, or what links a GPU's call with its kernels.
    uint32_t number;
  };
  struct ArrowHead {
    uint64_t arrow, process;
    int64_t time_ns;
    bool is_launch;
  };

  void add_slice(const TraceEvent& event, int64_t start_ns) {
    const std::optional<int64_t> duration_ns = microseconds_to_ns(event.duration);
    if (!duration_ns) return;
    const auto number = [&](std::string_view key) {
      return parse_number<uint32_t>(event.argument(key)).value_or(kNoPlace);
    };
    if (number("src rank") != kNoPlace) {
      transfers_.push_back(
          {id_number(event.process),
           {.span = {start_ns, start_ns + *duration_ns},
            .plane = static_cast<uint32_t>(id_number(event.thread)),
            .own_place = number("src rank"),
            .peer_place = number("dst rank"),
            .bytes = parse_number<uint64_t>(event.argument("size(Byte)")).value_or(0),
            .kind = kind_of_collective_task(event.name)}});
      return;
    }
    const auto text = [&](std::string_view key) {
      return builder_.wants(Detail::kContext) ? builder_.word(event.argument(key))
                                              : StringId::kEmpty;
    };
    const std::string_view task_type = event.argument("Task Type");
    // The layer of marks is named after the job's process, so only this argument tells them.
    const bool is_mark = !event.argument("event_type").empty();
    const double bytes = parse_number<uint32_t>(event.argument("count")).value_or(0) *
                         bytes_per_element(event.argument("data_type"));
    slices_.push_back({{start_ns, start_ns + *duration_ns, builder_.word(event.name),
                        static_cast<uint32_t>(id_number(event.thread))},
                       id_number(event.process),
                       builder_.word(is_mark ? "mark" : event.category),
                       task_type.empty() ? text("Input Dims") : builder_.word(task_type),
                       text("Input type"),
                       text("Call stack"),
                       static_cast<uint64_t>(bytes),
                       !task_type.empty()
                           ? number("Task Id")
                           : std::min(number("correlation"), number("Sequence number"))});
  }

  void add_frequency(const TraceEvent& event, int64_t time_ns) {
    for (const auto& [key, text] : std::span(event.arguments).first(event.argument_count)) {
      const auto value = parse_number<double>(text);
      if (!value || !(std::abs(*value) < Rows::kLargestNumber)) continue;
      frequencies_.push_back({id_number(event.process), {time_ns, *value}});
    }
  }

  void add_arrow_end(const TraceEvent& event, int64_t time_ns) {
    const bool is_launch = is_any(event.category, {"HostToDevice", "ac2g", "async_gpu", "async"});
    if (!is_launch && event.category != "async_npu") return;
    const uint64_t arrow = id_number(event.id) * 2 + (is_launch ? 1 : 0);
    if (event.phase == "s") {
      tails_[arrow] = {time_ns, static_cast<uint32_t>(id_number(event.thread))};
    } else {
      heads_.push_back({arrow, id_number(event.process), time_ns, is_launch});
    }
  }

  bool takes(uint64_t process) {
    const auto [device, is_new] = devices_.try_emplace(process);
    if (is_new) device->second = metadata_.device_of(process);
    return !device->second || builder_.takes_device(*device->second);
  }

  void place(const KeptSlice& slice) {
    const std::string_view category = trace_.strings.view(slice.category);
    const std::string_view name = trace_.strings.view(slice.name);
    const TimelineProcess& process = metadata_.processes[slice.process];
    const Work work{.start_ns = slice.start_ns, .end_ns = slice.end_ns, .stream = slice.thread};
    if (const auto kind = kind_on_host(process.name, category)) {
      if (has_capture_ && kind == SpanKind::kMark) return;
      OperatorSpan op{slice, *kind, slice.detail, slice.data_types, slice.stack};
      op.sequence = slice.number;
      if (kind == SpanKind::kCollection) op.name = builder_.word(kCollectionName);
      return builder_.add_operator(op);
    }
    if (has_capture_) return;
    if (is_any(category, {"kernel", "Kernel", "gpu_memcpy", "gpu_memset", "Memcpy", "Memset"})) {
      trace_.is_gpu = true;
      if (takes(slice.process)) place_on_gpu(slice, work, !mentions(category, "kernel"));
    } else if (is_gpu_call(category)) {
      trace_.calls.push_back(slice);
    } else if (process.name == "CANN" ||
               (process.name.empty() && category.empty() && mentions(name, "@"))) {
      trace_.calls.push_back(slice);
      trace_.calls.back().name = builder_.word(name.substr(name.find('@') + 1));
    } else if (process.name == "Ascend Hardware" && takes(slice.process)) {
      place_on_npu(slice, work);
    } else if (is_collective_layer(process.name) && takes(slice.process)) {
      place_collective(slice, work, process);
    } else if (process.name == "Overlap Analysis" && name == "Computing" && takes(slice.process)) {
      builder_.note_stated_computing({work.start_ns, work.end_ns});
    }
  }

  void place_on_gpu(const KeptSlice& slice, Work work, bool is_copy) {
    const std::string_view name = trace_.strings.view(slice.name);
    if (const auto found = gpu_calls_.find(slice.number); found != gpu_calls_.end()) {
      const KeptSlice& call = *found->second;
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

  void place_on_npu(const KeptSlice& slice, Work work) {
    const std::string_view name = trace_.strings.view(slice.name);
    if (trace_.strings.view(slice.category) == "Iteration Time") {
      return builder_.mark_device_step(name.substr(name.rfind(' ') + 1),
                                       {work.start_ns, work.end_ns});
    }
    if (slice.detail == StringId::kEmpty) return;
    if (!is_kernel(name, trace_.strings.view(slice.detail)))
      return builder_.add_other_task(work, slice.name, slice.number);
    if (has_work_) return builder_.note_core(work.start_ns, slice.detail);
    work.kind = builder_.kind_row({.name = slice.name, .core = slice.detail});
    builder_.add_kernel(work);
  }

  // The layer also has each collective's tasks, on tracks named "Plane N".
  void place_collective(const KeptSlice& slice, const Work& work, const TimelineProcess& process) {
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
    trace_.collectives[row].bytes = slice.bytes;
    group_tracks_[{slice.process, slice.thread}].emplace_back(work.start_ns, row);
  }

  // A group's planes follow the track of its collectives.
  void place_transfers() {
    for (auto& entry : group_tracks_) std::ranges::sort(entry.second);
    for (auto& [process, task] : transfers_) {
      const auto later_track = group_tracks_.upper_bound({process, task.plane});
      if (later_track == group_tracks_.begin()) continue;
      const auto& [track, runs] = *std::prev(later_track);
      const auto later =
          std::ranges::upper_bound(runs, std::pair(task.span.start_ns + kSameTimeNs / 2, kNoRow));
      if (track.first != process || later == runs.begin()) continue;
      task.collective = later[-1].second;
      builder_.add_transfer(task);
    }
  }

  TraceBuilder& builder_;
  Trace& trace_;
  bool has_work_;
  bool has_capture_;  // A database has given all but the framework's events.
  TimelineMetadata metadata_;
  absl::flat_hash_map<uint64_t, std::optional<uint32_t>> devices_;  // By process.
  absl::flat_hash_map<StringId, Row> collectives_;
  Column<KeptSlice> slices_;
  absl::flat_hash_map<uint32_t, const KeptSlice*> gpu_calls_;
  Column<std::pair<uint64_t, CollectiveTask>> transfers_;  // Each has its process.
  // By process and track, each collective's start and row.
  std::map<std::pair<uint64_t, uint32_t>, std::vector<std::pair<int64_t, Row>>> group_tracks_;
  std::vector<std::pair<uint64_t, Reading>> frequencies_;
  absl::flat_hash_map<uint64_t, std::pair<int64_t, uint32_t>> tails_;
  Column<ArrowHead> heads_;
};

}  // namespace

void read_timeline(const ExportFiles::Paths& slices, TraceBuilder& builder, TimelineEvents wanted) {
  TimelineReader reader(builder, wanted == TimelineEvents::kOfFramework);
  const std::string fault =
      visit_timeline(slices, [&](const TraceEvent& each) { reader.add(each); });
  reader.finish();
  if (!fault.empty()) throw InputError(fault);
}

}  // namespace npuprof::inline read
