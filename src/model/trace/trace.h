// One device's work and the host's part in it, in the same form whatever it was read from. Times
// are nanoseconds on the host's wall clock.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "base/column.h"
#include "base/say.h"
#include "model/graphs.h"
#include "model/job_settings.h"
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

enum class KernelRole : uint8_t {
  kNamed,
  kUnnamed,    // Only the device's log has it, as in a graph that was captured before recording.
  kScheduler,  // An AI CPU task that runs beside the kernel of the same name, and feeds it.
};

struct KernelKind {
  StringId name{}, type{}, core{};
  TensorList inputs, outputs;
  uint32_t blocks = 0;  // 0 if unknown.
  KernelRole role = KernelRole::kNamed;

  auto fields() const {
    return std::tuple_cat(std::tie(name, type, core, blocks, role), inputs.fields(),
                          outputs.fields());
  }
  bool operator==(const KernelKind& other) const { return fields() == other.fields(); }
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const KernelKind& kind) {
    return Hash::combine(std::move(hash), kind.name, kind.inputs.shapes, kind.outputs.shapes);
  }
};

// The units of a core. The last four move data: from L1 to L0, in from global memory, out to it,
// and out of the cube.
enum class Pipe : uint8_t { kCube, kVector, kScalar, kMte1, kMte2, kMte3, kFixpipe };
inline constexpr std::array<Text, 7> kPipeNames = {"cube", "vector", "scalar", "mte1",
                                                   "mte2", "mte3",   "fixpipe"};

// For how much of a kernel's cycles each pipe was at work.
struct PipeShares {
  static constexpr double kWhole = 10'000;
  std::array<uint16_t, kPipeNames.size()> parts{};

  void note(Pipe pipe, double share) {
    uint16_t& part = parts[static_cast<size_t>(pipe)];
    if (share > 0) part = std::max(part, static_cast<uint16_t>(std::min(share, 1.0) * kWhole));
  }
  // Comparing the arrays would call memcmp for every kernel.
  bool are_known() const {
    unsigned any = 0;
    for (const uint16_t part : parts) any |= part;
    return any != 0;
  }
  double of(Pipe pipe) const { return parts[static_cast<size_t>(pipe)] / kWhole; }
  double of_memory() const {
    return std::max({of(Pipe::kMte1), of(Pipe::kMte2), of(Pipe::kMte3), of(Pipe::kFixpipe)});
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
  bool is_replayed = false;  // A graph ran it, and its launch is that of the graph's replay.

  int64_t duration_ns() const { return end_ns - start_ns; }
};

// What one collective did with one other rank.
struct PeerTime {
  uint32_t place;         // In the group.
  int64_t waited_ns = 0;  // Nothing moved, and this peer was the last that was awaited.
  int64_t transfer_ns = 0;
  uint64_t bytes = 0;
  int64_t unaligned_ns = 0;  // In copies whose size is no multiple of 512 bytes.
  bool is_over_rdma = false;
};

struct CollectiveRun : Work {
  StringId name{}, type{}, group{};
  uint64_t bytes = 0;  // 0 if unknown.
  // Indices in the group. Only a send or a receive has a single peer.
  uint32_t own_place = kNoPlace, peer_place = kNoPlace;
  std::optional<int64_t> waited_ns = {};  // The rest of its time is transfer.
  Row first_peer = 0, peer_count = 0;     // In Trace::peers.
  bool is_kernel = false;                 // The vendor counts it as computing.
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
  uint32_t sequence = kNoPlace;  // Autograd gives an operator and its gradient the same number.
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
  // At the peak, largest first: what operators had allocated, and CANN's modules. The holders add
  // up to the peak of allocated memory.
  std::vector<NamedBytes> holders, modules;
  // What operators allocated between the first and the last step and never released, largest first.
  std::vector<NamedBytes> unreleased;
};
inline constexpr const char* kHeldFromBefore = to_say("(allocated before the recording)");
inline constexpr const char* kHeldByOthers = to_say("(other operators)");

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
  int64_t host_end_ns = kNoTime;  // Only a step that the host marked has it.
  TimeSplit split = {};
  int64_t pause_ns = 0;  // The idle time at its end.
  StepPhase phase = StepPhase::kNone;
  bool is_partial = false;   // The recording began or ended inside it.
  bool is_inferred = false;  // It was added to marked steps, for work that lay outside them.
};

enum class StepOrigin : uint8_t {
  kNone,      // One step stands for the whole recording.
  kMarked,    // By the program, the framework or the graph engine.
  kInferred,  // From the order of kernels, or from a graph's replays.
  kRecorded,  // There are no kernels, only the vendor's sums.
};

// The part of a training step. Inference has none.
enum class TrainingPass : uint8_t { kNone, kForward, kBackward, kOptimizer };

// Kernels that come again and again in a step, once for each of the model's layers.
struct LayerRun {
  uint32_t layers, kernels_each;
  Interval span;  // Where it is in a typical step.
  TrainingPass pass = TrainingPass::kNone;
  StepPhase phase = StepPhase::kNone;
  uint32_t first_layer = 0;
  uint32_t times_per_step = 1;  // Once for each microbatch.
};

// Where in the model a kernel is.
struct KernelPlace {
  static constexpr uint16_t kNoLayer = UINT16_MAX;
  uint16_t layer = kNoLayer;
  uint16_t position = 0;  // Within the layer.
  uint8_t run = 0;        // Its index in Trace::layers.
  TrainingPass pass = TrainingPass::kNone;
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
  bool is_gpu = false, is_of_mindspore = false;
  double nominal_mhz = 0;
  double cube_mhz = 0;                        // The sum of all cube cores' frequencies.
  uint32_t cube_cores = 0, vector_cores = 0;  // 0 if unknown.
  RecordedOptions options;
  std::vector<Group> groups;

  // A trace for answers tells what really ran, where the vendor's files do not; see interpret.h.
  bool is_for_answers = true;
  bool differs_from_vendor = false;
  int64_t vendors_computing_ns = 0;
  // The host's events were moved this much earlier, so that no kernel starts before its launch.
  int64_t host_ahead_ns = 0;

  StringPool strings;
  std::vector<KernelKind> kinds;
  // Each column is sorted by start. Other tasks are copies, waits and other tasks that are not
  // kernels.
  Column<Work> kernels, other_tasks;
  Column<KernelPlace> places;  // Indexed like the kernels.
  Column<CollectiveRun> collectives;
  Column<PeerTime> peers;
  Column<Interval> replays;        // Of graphs, each from its first kernel to its last.
  Column<HostSpan> calls;          // Calls of the runtime's API.
  Column<OperatorSpan> operators;  // An outer operator precedes those inside it.
  Column<OperatorSpan> queue;      // torch_npu's enqueues and dequeues, which only timelines show.
  Column<Reading> core_mhz;
  MemoryUse memory;

  Interval span{};  // From the first kernel or collective to the last.
  TimeSplit split;
  std::vector<TraceStep> steps;
  StepOrigin step_origin = StepOrigin::kNone;
  // The turns of a loop over one operator. They are no steps, so such a trace has only one.
  std::vector<TraceStep> repetitions;
  std::vector<LayerRun> layers;
  bool is_training = false;

  uint32_t rank_or_device() const { return rank.value_or(device); }
  const KernelKind& kind_of(const Work& kernel) const { return kinds[kernel.kind]; }
  std::string_view name_of(const Work& kernel) const { return strings.view(kind_of(kernel).name); }
  std::string_view name_of(const CollectiveRun& run) const { return strings.view(run.name); }
  std::string_view type_of(const Work& kernel) const { return strings.view(kind_of(kernel).type); }
  std::span<const PeerTime> peers_of(const CollectiveRun& run) const {
    return std::span(peers).subspan(run.first_peer, run.peer_count);
  }
  // What "per step" refers to in answers.
  const std::vector<TraceStep>& periods() const {
    return repetitions.empty() ? steps : repetitions;
  }
};

}  // namespace npuprof::inline model
