#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "base/distinct.h"
#include "trace/trace.h"

namespace npuprof {

// How much of a recording a command needs. Each has all of the one before.
enum class Detail : uint8_t {
  kDevice,    // Kernels, collectives and steps.
  kContext,   // Operators, chores, counters of kernels, memory.
  kAnswers,   // The runtime's calls.
  kTimeline,  // Stacks and sampled counters.
};

// Readers add what they find, in any order. `finish` sorts and joins it.
class TraceBuilder {
 public:
  struct Start {
    Detail detail;
    std::optional<uint32_t> device;  // Without one, it takes the first that a reader offers.
  };
  explicit TraceBuilder(Start start) : detail_(start.detail), device_(start.device) {}
  Start start() const { return {detail_, device_}; }

  bool wants(Detail detail) const { return detail_ >= detail; }
  bool takes_device(uint32_t device);
  const std::set<uint32_t>& other_devices() const { return other_devices_; }

  StringId word(std::string_view text) { return trace.strings.intern(text); }
  Row kind_row(KernelKind kind);
  void add_kernel(const Work& work);
  void add_chore(Work work, StringId name);
  // Type and group follow from the name, until the caller knows better.
  CollectiveRun& add_collective(const Work& work, std::string_view name);
  // One that is named "ProfilerStep#N" becomes a step.
  void add_operator(const OperatorSpan& span);
  // An export does not name the cores, but the vendor has divided a kernel's cycles by the clock
  // and the cores that it used.
  void note_cube_time(double cycles, double microseconds);
  void add_reading(std::string_view counter, Reading reading);

  // For the work that starts at about that time: its launch, and when its operator was running.
  void note_launch(int64_t work_ns, uint32_t thread, int64_t time_ns);
  void note_origin(int64_t work_ns, uint32_t thread, int64_t time_ns);
  // Several marks with one id make one step.
  void mark_host_step(std::string_view id, Stretch span);
  void mark_device_step(std::string_view id, Stretch span);

  // Events whose times are impossible, or a month from the rest, are left out and counted.
  // It leaves only `other_devices` behind.
  Trace finish(uint64_t& strays);

  Trace trace;

 private:
  struct Arrow {
    int64_t work_ns, time_ns;
    uint32_t thread;
  };
  using Marks = std::map<std::string, Stretch, std::less<>>;

  uint64_t drop_strays();
  Work* work_at(int64_t start_ns);
  void link_operators();
  std::vector<TraceStep> steps_from_host() const;

  Detail detail_;
  std::optional<uint32_t> device_;
  std::set<uint32_t> other_devices_;
  Distinct<KernelKind> kinds_;
  std::vector<bool> is_driver_;  // As the kinds.
  absl::flat_hash_map<StringId, size_t> counter_rows_;
  Column<Arrow> launches_, origins_;
  Marks host_steps_, device_steps_;
};

}  // namespace npuprof
