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

namespace npuprof::inline model {

inline constexpr int64_t kNoTime = INT64_MIN;
inline constexpr uint32_t kNoPlace = UINT32_MAX;
// Times beyond this come from damage, and sums of two such could overflow.
inline constexpr int64_t kLatestNs = int64_t{1} << 61;
// An event that is further than this from the median event is damaged too.
inline constexpr int64_t kMonthNs = int64_t{30} * 86'400 * 1'000'000'000;
// The vendor's files round one time in several ways, through doubles too.
inline constexpr int64_t kSameTimeNs = 500;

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
  Row kind = 0;     // A kernel's row of Trace::kinds. For any other task, the StringId of its name.
  Row op = kNoRow;  // The innermost of Trace::operators that led to it.
  PipeShares shares = {};

  int64_t duration_ns() const { return end_ns - start_ns; }
};

struct CollectiveRun : Work {
  StringId name{}, type{}, group{};
  uint64_t bytes = 0;  // 0 if unknown.
  // For a send or a receive, these are the two sides' indices in the group.
  uint32_t own_place = kNoPlace, peer_place = kNoPlace;
};

struct HostSpan {
  int64_t start_ns = 0, end_ns = 0;
  StringId name{};
  uint32_t thread = 0;
};

enum class SpanKind : uint8_t { kOperator, kFunction, kStep, kMark, kCollection, kQueue };
// Indexed by SpanKind.
inline constexpr std::array<Text, 6> kSpanKindNames = {"operator", "function", "step",
                                                       "mark",     "gc",       "queue"};
inline constexpr std::string_view kCollectionName = "Python GC";

// What the program did on the host: a framework's operator, a Python function, a marked range...
struct OperatorSpan : HostSpan {
  SpanKind kind = SpanKind::kOperator;
  StringId shapes = StringId::kEmpty, data_types = StringId::kEmpty, stack = StringId::kEmpty;
  Row parent = kNoRow;
};

struct Reading {
  int64_t time_ns;
  double value;
};

struct NamedBytes {
  std::string name;
  double bytes;
};

struct MemoryUse {
  Column<Reading> allocated, reserved;  // By the framework. Each is in time order, in bytes.
  Column<Reading> of_process;
  std::optional<Reading> peak;  // The peak of allocated memory, or else of the process's.
  // At the peak, largest first: what operators had allocated while recording, and CANN's modules.
  std::vector<NamedBytes> holders, modules;
};

struct TimeSplit {
  int64_t computing_ns = 0, exposed_ns = 0, idle_ns = 0;
  int64_t communication_ns = 0;  // With the part that computing hides.

  int64_t total_ns() const { return computing_ns + exposed_ns + idle_ns; }
  void operator+=(const TimeSplit& other) {
    computing_ns += other.computing_ns;
    exposed_ns += other.exposed_ns;
    idle_ns += other.idle_ns;
    communication_ns += other.communication_ns;
  }
};

enum class StepPhase : uint8_t { kNone, kPrefill, kDecode };

// A step lasts from its first work on the device to the next step's first work. The last step ends
// with its own work.
struct TraceStep {
  std::string id;
  Interval span{};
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

// An interval of a typical step in which the same kernels come again and again.
struct LayerRun {
  uint32_t layers, kernels_each;
  Interval span;
};

// Something that raw data has, and the files of an export cannot hold.
struct Lack {
  std::string_view key, description;
};

struct Trace {
  std::optional<uint32_t> rank;
  uint32_t device = 0;
  std::string chip, host_name, host_uid;
  std::string part;  // The selection that an export was made with, such as "--steps 3".
  std::vector<Lack> lacks;
  std::optional<Interval> window;  // Only what starts in it was kept; see model/trace/selection.h.
  bool is_gpu = false;
  double nominal_mhz = 0;
  double cube_mhz = 0;  // The sum of all cube cores' frequencies.

  StringPool strings;
  std::vector<KernelKind> kinds;
  // Each column is sorted by start. Other tasks are copies, waits and other tasks that are not
  // kernels.
  Column<Work> kernels, other_tasks;
  Column<CollectiveRun> collectives;
  Column<HostSpan> calls;          // Calls of the runtime's API.
  Column<OperatorSpan> operators;  // An outer operator precedes those inside it.
  Column<OperatorSpan> queue;      // torch_npu's enqueues and dequeues, which only timelines show.
  Column<Reading> core_mhz;
  MemoryUse memory;

  Interval span{};  // From the first kernel or collective to the last.
  TimeSplit split;
  std::vector<TraceStep> steps;
  StepOrigin step_origin = StepOrigin::kNone;
  std::vector<LayerRun> layers;

  uint32_t rank_or_device() const { return rank.value_or(device); }
  const KernelKind& kind_of(const Work& kernel) const { return kinds[kernel.kind]; }
  std::string_view name_of(const Work& kernel) const { return strings.view(kind_of(kernel).name); }
  std::string_view name_of(const CollectiveRun& run) const { return strings.view(run.name); }
};

}  // namespace npuprof::inline model
