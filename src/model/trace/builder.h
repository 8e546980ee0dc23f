#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "base/distinct.h"
#include "model/trace/interpret.h"
#include "model/trace/peers.h"
#include "model/trace/trace.h"

namespace npuprof::inline model {

// How much of a recording a command needs. Each level includes the one before.
enum class Detail : uint8_t {
  kDevice,    // Kernels, collectives and steps.
  kContext,   // Operators with their shapes and stacks, other tasks, counters of kernels, memory.
  kAnswers,   // The runtime's calls.
  kTimeline,  // The task queue.
};

// Events whose times cannot be true.
struct Impossible {
  uint64_t strays = 0;  // They lie a month from the rest, or end before they start; left out.
  std::vector<std::string> overlong_kernels;  // Their names; see cut_overlong_kernels.
};

// Readers add what they find, in any order. `finish` sorts and joins it.
class TraceBuilder {
 public:
  struct Start {
    Detail detail;
    std::optional<uint32_t> device;  // The default is the first device that a reader offers.
    // Null for a trace that is to match the vendor's files. It must outlive the builder.
    const Interpretation* interpretation = nullptr;
  };
  explicit TraceBuilder(Start start) : start_(start) {}
  Start start() const { return start_; }

  bool wants(Detail detail) const { return start_.detail >= detail; }
  bool takes_device(uint32_t device);
  const std::set<uint32_t>& other_devices() const { return other_devices_; }

  StringId word(std::string_view text) { return trace.strings.intern(text); }
  // The word for each of another pool's strings, by its id there.
  std::vector<StringId> words_of(const StringPool& other) {
    return trace.strings.take_in(other, StringPool::kCopy);
  }
  // Takes the kernels, collectives and device steps that a builder of the same start has gathered
  // from a later part of the same table.
  void absorb(const TraceBuilder& part);
  Row kind_row(KernelKind kind);
  // Returns the row of the same kind on that core, if the kind names no core itself.
  Row kind_on_core(Row kind, StringId core);
  // A kernel that only drives a collective counts among the other tasks, under this name.
  std::optional<StringId> name_if_driver(Row kind) const {
    return is_driver_[kind] ? std::optional(kinds_[kind].name) : std::nullopt;
  }
  void add_kernel(const Work& work);
  // `type` is the task's type or name. `task` is its id within its stream.
  void add_other_task(Work work, StringId type, uint32_t task = kNoPlace);
  // At level 0 a kernel summary names no cores, but the timeline beside it does.
  void note_core(int64_t start_ns, StringId core) { cores_.push_back({start_ns, core}); }
  // Type and group follow from the name, until the caller knows better.
  CollectiveRun& add_collective(const Work& work, std::string_view name);
  void add_transfer(const CollectiveTask& task) { transfers_.push_back(task); }
  // An operator whose name ends in "ProfilerStep#N" becomes a step.
  void add_operator(OperatorSpan span);
  // An export does not name the cores, but the vendor has divided a kernel's cycles by the clock
  // and the cores that it used.
  void note_cube_time(double cycles, double microseconds);

  // An arrow leads from a moment on a thread of the host to the work that starts at about
  // `work_ns`.
  struct Arrow {
    // A collective starts together with its first task, so the time alone cannot tell them apart.
    enum Target : uint8_t { kAnyWork, kTask, kCollective };
    int64_t work_ns, time_ns;
    uint32_t thread;
    Target target = kAnyWork;
  };
  void note_launch(const Arrow& arrow) { launches_.push_back(arrow); }
  // The arrow starts inside the operator that led to the work.
  void note_origin(const Arrow& arrow) { origins_.push_back(arrow); }
  // Several marks with one id make one step.
  void mark_host_step(std::string_view id, Interval span);
  void mark_device_step(std::string_view id, Interval span);
  bool has_step_marks() const { return !host_steps_.empty() || !device_steps_.empty(); }

  // One slice of the vendor's own Overlap Analysis, to check our sum against.
  void note_stated_computing(Interval span) {
    if (span.start_ns < 0 || span.end_ns < span.start_ns) return;
    stated_computing_ns =
        stated_computing_ns.value_or(0) + static_cast<double>(span.end_ns - span.start_ns);
  }

  // Afterwards the builder holds only `other_devices` and the stated sum.
  Trace finish(Impossible& impossible);

  Trace trace;
  std::optional<double> stated_computing_ns;

 private:
  using Marks = std::map<std::string, Interval, std::less<>>;

  uint64_t drop_strays();
  void apply_cores();
  Work* target_of(const Arrow& arrow);
  void link_operators();
  std::vector<TraceStep> steps_from_host() const;

  Start start_;
  std::set<uint32_t> other_devices_;
  Distinct<KernelKind> kinds_;
  std::vector<bool> is_driver_;  // Indexed like kinds_.
  absl::flat_hash_map<StringId, StringId> types_in_names_;
  Column<Arrow> launches_, origins_;
  Column<std::pair<int64_t, StringId>> cores_;
  Column<CollectiveTask> transfers_;
  Marks host_steps_, device_steps_;
  std::array<size_t, 3> hints_{};  // Where `target_of` last was in each column of work.
};

}  // namespace npuprof::inline model
