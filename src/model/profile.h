// One capture, decoded and joined. Times are nanoseconds since 1970, by the host's wall clock.
// Once loaded it is read-only, so any number of writers can share it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/column.h"
#include "model/ai_cpu.h"
#include "model/communication.h"
#include "model/dialect.h"
#include "model/graphs.h"
#include "model/health.h"
#include "model/marks.h"
#include "model/memory.h"
#include "model/metrics.h"
#include "model/samples.h"
#include "model/string_pool.h"

namespace npuprof::inline model {

inline constexpr uint32_t kNoModel = UINT32_MAX;
inline constexpr uint32_t kNoContext = UINT32_MAX;

// When the host or one device recorded.
struct Session {
  int64_t start_ns = 0;
  std::optional<int64_t> end_ns;  // Absent when the job did not stop cleanly.
  // The vendor's script keeps the wall clock's offset in a double, which moves all of its times
  // by up to 0.2 us. Dialects that follow it add this.
  int64_t script_shift_ns = 0;
};

// A struct of parallel columns lists them once, in `columns()`. The passes that reserve, resize or
// drop rows walk that list. Comparing the struct's size with this finds a column that it lacks.
template <class Rows>
inline constexpr size_t kListedBytes =
    std::tuple_size_v<decltype(std::declval<Rows&>().columns())> * sizeof(Column<Row>);

// All that calls repeat, kept once.
struct CallKind {
  uint16_t level = 0;
  uint32_t thread = 0;
  StringId level_name{};
  StringId name{};
  StringId mode{};  // The API family, or the record type below the ACL level.
  StringId api_id{};
  StringId item{};
  bool signals_event = false;  // Records or waits for a device event.
  bool loads_model = false;
};

// Host API calls in order of start, outer before inner. A call's connection id is its row + 1.
struct Calls {
  Column<int64_t> start_ns, end_ns;
  Column<Row> kind;
  Column<float> duration_rest;  // See Tasks. Empty unless the dialect's statistics need it.
  std::vector<CallKind> kinds;

  size_t size() const { return start_ns.size(); }
  auto columns() { return std::tie(start_ns, end_ns, kind, duration_rest); }
  const CallKind& kind_of(Row row) const { return kinds[kind[row]]; }
};
static_assert(sizeof(Calls) == kListedBytes<Calls> + sizeof(std::vector<CallKind>));

inline int64_t connection_id(Row call) { return call == kNoRow ? -1 : int64_t{call} + 1; }

struct TensorTexts {
  StringId shapes{}, data_types{}, formats{};
  auto fields() const { return std::tie(shapes, data_types, formats); }
};

// What a kernel computes. Launches with the same description share one.
struct Operator {
  StringId name{}, type{}, core_type{}, state{}, allows_hf32{};
  StringId attributes = StringId::kEmpty;
  TensorTexts inputs, outputs;
  StringId grid_dim{}, block_dim{};
  uint32_t blocks = 0;
  uint32_t partner_blocks = 0;      // On the other kind of core, in a mixed kernel.
  bool serves_collectives = false;  // It runs on a stream that is set aside for that.

  auto fields() const {
    return std::tuple_cat(std::tie(name, type, core_type, state, allows_hf32, attributes, grid_dim,
                                   block_dim, blocks, partner_blocks, serves_collectives),
                          inputs.fields(), outputs.fields());
  }
  bool operator==(const Operator& other) const { return fields() == other.fields(); }
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const Operator& op) {
    return Hash::combine(std::move(hash), op.name, op.inputs.shapes, op.outputs.shapes,
                         op.attributes, op.blocks);
  }
};

// Tasks as the host handed them over, in time order: a row for each task and for each subtask.
struct Launches {
  Column<int64_t> time_ns;
  Column<uint32_t> thread, model;
  Column<StringId> type, kernel_name;
  Column<Row> call, op;

  size_t size() const { return time_ns.size(); }
  auto columns() { return std::tie(time_ns, thread, model, type, kernel_name, call, op); }
};
static_assert(sizeof(Launches) == kListedBytes<Launches>);

// Tasks as the devices ran them, by device and then by start.
struct Tasks {
  // Which other rows have the same stream, task and batch.
  enum Family : uint8_t { kHasFirstSubtask = 1, kHasLaterSubtasks = 2, kHasSeveralRows = 4 };

  Column<int64_t> start_ns, end_ns;
  // A tick is rarely a whole number of nanoseconds. This is the true duration less `end - start`,
  // between -1 and 1, without which a sum over many tasks would drift.
  Column<float> duration_rest;
  Column<uint16_t> device;  // An index into Profile::devices.
  Column<uint16_t> stream;
  Column<uint32_t> task, context;
  Column<uint32_t> batch;  // How often the stream's task ids have started over.
  Column<StringId> device_type;
  Column<uint8_t> family;
  Column<Row> launch, op, counters;
  Column<Row> global_id;  // The launch's row, or a number past those.

  size_t size() const { return start_ns.size(); }
  auto columns() {
    return std::tie(start_ns, end_ns, duration_rest, device, stream, task, context, batch,
                    device_type, family, launch, op, counters, global_id);
  }
  int64_t duration_ns(Row row) const { return end_ns[row] - start_ns[row]; }
  double exact_duration_ns(Row row) const {
    return static_cast<double>(duration_ns(row)) + duration_rest[row];
  }
  // A mixed kernel or a graph runs as subtasks inside a task that only wraps them.
  bool wraps_subtasks(Row row) const {
    return context[row] == kNoContext &&
           (family[row] & (kHasFirstSubtask | kHasLaterSubtasks)) != 0;
  }
};
static_assert(sizeof(Tasks) == kListedBytes<Tasks>);

// Rows of Profile::core_samples. Row 0 is all zeros, for a core that took no part.
struct TaskCounters {
  Row cube = 0, vector = 0;
};

struct Copy {
  Row launch;
  uint16_t direction;
  uint64_t bytes;
};

struct LevelChange {
  int64_t time_ns;
  uint32_t value;
};

struct CacheSample {
  uint16_t stream;
  uint32_t task;
  Row op;
  double victim_rate;
  std::optional<double> hit_rate = {};
};

struct Device {
  uint32_t id = 0;
  Session session;
  int64_t clock_sync_ns = 0;
  double nominal_mhz = 0;
  uint32_t cube_cores = 0, vector_cores = 0;
  Row first_task = 0, end_task = 0;
  std::vector<LevelChange> core_mhz, core_millivolts, bus_millivolts;
  Column<CacheSample> l2_cache;
  std::vector<Iteration> iterations;  // By end.
  DeviceMemory memory;
  AiCpuActivity ai_cpu;
  Column<DeviceMark> marks;
  Samples samples;
};

struct Profile {
  std::string chip;
  std::string host_name, host_uid, process_name;
  uint32_t pid = 0;
  std::optional<uint32_t> rank;
  std::string level;  // As recorded: "l0", "level1", ...
  Session session;
  int64_t last_event_ns = 0;
  Dialect dialect;
  Health health;

  StringPool strings;
  Calls calls;
  Launches launches;
  std::vector<Operator> operators;
  std::vector<Copy> copies;  // By launch.
  std::vector<Device> devices;
  Tasks tasks;
  std::vector<Metric> metrics;
  Column<TaskCounters> task_counters;
  Column<CoreSample> core_samples;
  Communication communication;
  std::map<uint32_t, StringId> model_names;
  std::vector<Fusion> fusions;
  std::map<uint32_t, uint32_t> logical_streams;  // By the device's stream.
  OperatorMemory memory;
  Column<HostMark> marks;
  Samples host_samples;

  StringId model_name(uint32_t model, StringId otherwise = StringId::kNotAvailable) const {
    const auto found = model_names.find(model);
    return found == model_names.end() ? otherwise : found->second;
  }
  bool is_shown(const Collective& collective) const {
    return collective.has_span() &&
           collective.start_ns >= devices[collective.device].session.start_ns;
  }
  const Device& device_of(Row task) const { return devices[tasks.device[task]]; }
  const Operator* operator_of(Row task) const {
    return tasks.op[task] == kNoRow ? nullptr : &operators[tasks.op[task]];
  }
  Row call_of(Row task) const { return from_launch(task, launches.call, kNoRow); }
  uint32_t model_of(Row task) const { return from_launch(task, launches.model, kNoModel); }
  StringId launch_type_of(Row task) const {
    return from_launch(task, launches.type, StringId::kNotAvailable);
  }
  // The host's word for the task, unless that only says "a graph of subtasks".
  StringId type_of(Row task) const {
    const StringId type = launch_type_of(task);
    const bool is_vague = type == StringId::kNotAvailable || strings.view(type) == "FFTS_PLUS";
    return is_vague ? tasks.device_type[task] : type;
  }
  // The operator's kind of core where that is known, and otherwise the task's type.
  StringId kernel_type_of(Row task) const {
    const Operator* op = operator_of(task);
    const bool is_known = op != nullptr && op->core_type != StringId::kNotAvailable;
    return is_known ? op->core_type : type_of(task);
  }
  // The task must have counters.
  const CoreSample& sample_of(Row task, CoreKind core) const {
    const TaskCounters& counters = task_counters[tasks.counters[task]];
    return core_samples[core == CoreKind::kVector ? counters.vector : counters.cube];
  }
  template <class T>
  T from_launch(Row task, const Column<T>& column, T otherwise) const {
    return tasks.launch[task] == kNoRow ? otherwise : column[tasks.launch[task]];
  }
};

}  // namespace npuprof::inline model
