// One device's work and the host's part in it, in the same form whatever it was read from. Times
// are nanoseconds on the host's wall clock.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/column.h"
#include "model/graphs.h"
#include "model/string_pool.h"

namespace npuprof {

inline constexpr int64_t kNoTime = INT64_MIN;
inline constexpr uint32_t kNoPlace = UINT32_MAX;
// Times beyond this come from damage, and sums of two such could overflow.
inline constexpr int64_t kLatestNs = int64_t{1} << 61;
// An event that is further than this from the middle one is damaged too.
inline constexpr int64_t kMonthNs = int64_t{30} * 86'400 * 1'000'000'000;

// Lists with ';' between tensors, and ',' between dimensions.
struct TensorList {
  StringId shapes{}, data_types{}, formats{};
  auto fields() const { return std::tie(shapes, data_types, formats); }
};

struct KernelKind {
  StringId name{}, type{}, core{};
  TensorList inputs, outputs;

  auto fields() const {
    return std::tuple_cat(std::tie(name, type, core), inputs.fields(), outputs.fields());
  }
  bool operator==(const KernelKind& other) const { return fields() == other.fields(); }
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const KernelKind& kind) {
    return Hash::combine(std::move(hash), kind.name, kind.inputs.shapes, kind.outputs.shapes);
  }
};

enum class Pipe : uint8_t { kCube, kVector, kMemory, kScalar };
inline constexpr std::array<Text, 4> kPipeNames = {"cube", "vector", "memory", "scalar"};

// For how much of a kernel's cycles the busiest unit of each kind was at work.
struct PipeShares {
  static constexpr double kWhole = 10'000;
  std::array<uint16_t, kPipeNames.size()> parts{};

  void note(Pipe pipe, double share) {
    uint16_t& part = parts[static_cast<size_t>(pipe)];
    if (share > 0) part = std::max(part, static_cast<uint16_t>(std::min(share, 1.0) * kWhole));
  }
};

// Something that a device ran.
struct Work {
  int64_t start_ns = 0, end_ns = 0;
  int64_t launch_ns = kNoTime;
  uint32_t launch_thread = 0;
  uint32_t stream = 0;
  Row kind = 0;     // A kernel's row of Trace::kinds. For a chore, the StringId of its name.
  Row op = kNoRow;  // The innermost of Trace::operators that led to it.
  PipeShares shares = {};

  int64_t duration_ns() const { return end_ns - start_ns; }
};

struct CollectiveRun : Work {
  StringId name{}, type{}, group{};
  uint64_t bytes = 0;  // 0 if unknown.
  // Of a send or a receive: the two sides' places in the group.
  uint32_t own_place = kNoPlace, peer_place = kNoPlace;
};

struct HostSpan {
  int64_t start_ns = 0, end_ns = 0;
  StringId name{};
  uint32_t thread = 0;
};

// A framework's operator, Python function or marked range.
struct OperatorSpan : HostSpan {
  StringId shapes = StringId::kEmpty, stack = StringId::kEmpty;
  Row parent = kNoRow;
  bool is_operator = true;
};

struct Reading {
  int64_t time_ns;
  double value;
};

struct CounterSeries {
  StringId name;
  Column<Reading> readings;
};

struct NamedBytes {
  std::string name;
  double bytes;
};

struct MemoryUse {
  Column<Reading> allocated, reserved;  // By the framework. Each is in time order, in bytes.
  Column<Reading> of_process;
  std::optional<Reading> peak;  // Of what was allocated, or else of the process.
  // At the peak, largest first: what operators had allocated while recording, and CANN's modules.
  std::vector<NamedBytes> holders, modules;
};

struct TimeSplit {
  int64_t computing_ns = 0, exposed_ns = 0, idle_ns = 0;
  int64_t communication_ns = 0;  // With the part that computing hides.

  int64_t total_ns() const { return computing_ns + exposed_ns + idle_ns; }
};

enum class StepPhase : uint8_t { kNone, kPrefill, kDecode };

// From its first work on the device to the next step's, or else to the end of its own.
struct TraceStep {
  std::string id;
  Stretch span{};
  int64_t host_start_ns = kNoTime;
  TimeSplit split = {};
  StepPhase phase = StepPhase::kNone;
  bool is_partial = false;  // The recording began or ended inside it.
};

enum class StepOrigin : uint8_t {
  kNone,      // One step stands for the whole recording.
  kMarked,    // By the program, the framework or the graph engine.
  kInferred,  // From the order of kernels.
  kRecorded,  // There are no kernels, only the vendor's sums.
};

// A stretch of a typical step in which the same kernels come again and again.
struct LayerRun {
  uint32_t layers, kernels_each;
  Stretch span;
};

struct Trace {
  std::optional<uint32_t> rank;
  uint32_t device = 0;
  std::string chip, host_name, host_uid;
  std::string part;  // The selection that an export was made with, such as "--steps 3".
  bool is_gpu = false;
  double nominal_mhz = 0;
  double cube_mhz = 0;  // Of all cube cores together.

  StringPool strings;
  std::vector<KernelKind> kinds;
  // Each is in order of start. Chores are copies, waits and other tasks that are not kernels.
  Column<Work> kernels, chores;
  Column<CollectiveRun> collectives;
  Column<HostSpan> calls;          // Of the runtime.
  Column<OperatorSpan> operators;  // Outer before inner.
  Column<Reading> core_mhz;
  std::vector<CounterSeries> counters;
  MemoryUse memory;

  Stretch span{};  // From the first kernel or collective to the last.
  TimeSplit split;
  std::vector<TraceStep> steps;
  StepOrigin step_origin = StepOrigin::kNone;
  std::vector<LayerRun> layers;

  uint32_t rank_or_device() const { return rank.value_or(device); }
  const KernelKind& kind_of(const Work& kernel) const { return kinds[kernel.kind]; }
  std::string_view name_of(const Work& kernel) const { return strings.view(kind_of(kernel).name); }
  std::string_view name_of(const CollectiveRun& run) const { return strings.view(run.name); }
};

}  // namespace npuprof
