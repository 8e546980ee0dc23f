#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "base/distinct.h"
#include "model/trace/trace.h"

namespace npuprof::inline model {

// How much of a recording a command needs. Each level includes the one before.
enum class Detail : uint8_t {
  kDevice,    // Kernels, collectives and steps.
  kContext,   // Operators, other tasks, counters of kernels, memory.
  kAnswers,   // The runtime's calls.
  kTimeline,  // Operators' shapes and stacks, and the task queue.
};

// Readers add what they find, in any order. `finish` sorts and joins it.
class TraceBuilder {
 public:
  struct Start {
    Detail detail;
    std::optional<uint32_t> device;  // The default is the first device that a reader offers.
  };
  explicit TraceBuilder(Start start) : detail_(start.detail), device_(start.device) {}
  Start start() const { return {detail_, device_}; }

  bool wants(Detail detail) const { return detail_ >= detail; }
  bool takes_device(uint32_t device);
  const std::set<uint32_t>& other_devices() const { return other_devices_; }

  StringId word(std::string_view text) { return trace.strings.intern(text); }
  Row kind_row(KernelKind kind);
  void add_kernel(const Work& work);
  void add_other_task(Work work, StringId name);
  // Type and group follow from the name, until the caller knows better.
  CollectiveRun& add_collective(const Work& work, std::string_view name);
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

  // Events whose times are impossible, or a month from the rest, are left out and counted.
  // Afterwards the builder holds only `other_devices` and the stated sum.
  Trace finish(uint64_t& strays);

  Trace trace;
  std::optional<double> stated_computing_ns;

 private:
  using Marks = std::map<std::string, Interval, std::less<>>;

  uint64_t drop_strays();
  Work* target_of(const Arrow& arrow);
  void link_operators();
  std::vector<TraceStep> steps_from_host() const;

  Detail detail_;
  std::optional<uint32_t> device_;
  std::set<uint32_t> other_devices_;
  Distinct<KernelKind> kinds_;
  std::vector<bool> is_driver_;  // Indexed like kinds_.
  Column<Arrow> launches_, origins_;
  Marks host_steps_, device_steps_;
};

}  // namespace npuprof::inline model
