#include "read/input/raw_trace.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <algorithm>

#include "base/timings.h"
#include "layout/names.h"
#include "model/flows.h"
#include "model/frequency.h"
#include "model/kernels.h"
#include "model/trace/names.h"
#include "read/import/readers.h"

namespace npuprof::inline read {
namespace {

// A pool's words as the builder's.
class Words {
 public:
  Words(const StringPool& pool, TraceBuilder& builder)
      : words_(builder.trace.strings.take_in(pool, StringPool::kShare)) {}

  StringId operator()(StringId id) const {
    return id == torch::kAbsent ? StringId::kEmpty : words_[static_cast<size_t>(id)];
  }

 private:
  std::vector<StringId> words_;
};

class ProfileReader {
 public:
  ProfileReader(const Profile& profile, TraceBuilder& builder)
      : profile_(profile),
        builder_(builder),
        trace_(builder.trace),
        word_(profile.strings, builder) {}

  void read() {
    tbb::parallel_invoke([&] { read_devices(); },
                         [&] {
                           if (builder_.wants(Detail::kAnswers)) read_calls();
                         });
    if (builder_.wants(Detail::kContext)) read_marks();
  }

 private:
  void read_devices() {
    trace_.rank = profile_.devices.size() > 1 ? std::nullopt : profile_.rank;
    trace_.chip = profile_.chip;
    trace_.host_name = profile_.host_name;
    trace_.host_uid = profile_.host_uid;
    for (const Device& device : profile_.devices) {
      if (!builder_.takes_device(device.id)) continue;
      trace_.nominal_mhz = device.nominal_mhz;
      trace_.cube_mhz = device.cube_cores * device.nominal_mhz;
      trace_.cube_cores = device.cube_cores;
      trace_.vector_cores = device.vector_cores;
      read_tasks(device);
      read_collectives(device);
      read_iterations(device);
      for (const LevelChange& level : frequency_during_session(device)) {
        trace_.core_mhz.push_back({level.time_ns, static_cast<double>(level.value)});
      }
    }
  }

  TensorList words(const TensorTexts& texts) {
    return {word_(texts.shapes), word_(texts.data_types), word_(texts.formats)};
  }

  using PipeMetric = std::pair<const Metric*, Pipe>;
  struct SortedTask {
    Row task;
    Row kind;         // As in Work.
    Row op = kNoRow;  // As TraceBuilder::add_other_task sets it.
  };
  struct SortedTasks {
    Column<SortedTask> kernels, others;
  };

  // Kinds are numbered in order of first appearance, so this part is serial.
  SortedTasks tell_kernels_from_others(const Device& device) {
    const Tasks& tasks = profile_.tasks;
    const std::vector<OperatorRole> roles = operator_roles(profile_);
    // At level 0, one operator may stand for tasks on different cores.
    std::vector<std::pair<StringId, Row>> kinds(profile_.operators.size(), {{}, kNoRow});
    SortedTasks sorted;
    sorted.kernels.reserve(device.end_task - device.first_task);
    sorted.others.reserve(device.end_task - device.first_task);
    for (Row task = device.first_task; task < device.end_task; ++task) {
      const Row op = tasks.op[task];
      if (op == kNoRow || !roles[op].counts_as_computing) {
        // Without its launch, only the wrapper tells where a collective begins and ends.
        if (tasks.wraps_subtasks(task) && tasks.launch[task] != kNoRow) continue;
        const StringId name =
            word_(op == kNoRow ? profile_.type_of(task) : shown_name_of(profile_, task));
        sorted.others.push_back({task, static_cast<Row>(name), tasks.task[task]});
        continue;
      }
      const StringId core = profile_.kernel_type_of(task);
      if (kinds[op].second == kNoRow || kinds[op].first != core) {
        const Operator& each = profile_.operators[op];
        kinds[op] = {core,
                     builder_.kind_row({word_(each.name), word_(each.type), word_(core),
                                        words(each.inputs), words(each.outputs), each.blocks})};
      }
      if (const std::optional<StringId> name = builder_.name_if_driver(kinds[op].second)) {
        sorted.others.push_back({task, static_cast<Row>(*name)});
      } else {
        sorted.kernels.push_back({task, kinds[op].second});
      }
    }
    return sorted;
  }

  Column<Work> work_of(const Column<SortedTask>& sorted, std::span<const PipeMetric> pipes) const {
    const Tasks& tasks = profile_.tasks;
    Column<Work> all = unset_column<Work>(sorted.size());
    tbb::parallel_for(size_t{0}, sorted.size(), [&](size_t row) {
      const Row task = sorted[row].task;
      Work work{tasks.start_ns[task],
                tasks.end_ns[task],
                profile_.from_launch(task, profile_.launches.time_ns, kNoTime),
                profile_.from_launch(task, profile_.launches.thread, 0U),
                tasks.stream[task],
                sorted[row].kind,
                sorted[row].op};
      // Exports know only the call that launched a task, so its start stands for the launch.
      if (const Row call = profile_.call_of(task); call != kNoRow) {
        work.launch_ns = profile_.calls.start_ns[call];
      }
      for (const auto& [metric, pipe] : pipes) {
        if (tasks.counters[task] == kNoRow) break;
        work.shares.note(pipe, metric->evaluate(profile_.sample_of(task, metric->core)));
      }
      all[row] = work;
    });
    return all;
  }

  void read_tasks(const Device& device) {
    std::vector<PipeMetric> pipes;
    for (const Metric& metric : profile_.metrics) {
      const auto pipe = pipe_of_counter(metric.heading);
      if (pipe && metric.is_in_summary && builder_.wants(Detail::kContext))
        pipes.emplace_back(&metric, *pipe);
    }
    const SortedTasks sorted = tell_kernels_from_others(device);
    Column<Work> kernels = work_of(sorted.kernels, pipes), others = work_of(sorted.others, {});
    move_to_end(kernels, trace_.kernels);
    move_to_end(others, trace_.other_tasks);
  }

  void read_collectives(const Device& device) {
    const Communication& all = profile_.communication;
    Column<Row> rows_in_trace(all.collectives.size(), kNoRow);
    for (Row row = 0; row < all.collectives.size(); ++row) {
      const Collective& each = all.collectives[row];
      if (&profile_.devices[each.device] != &device || !profile_.is_shown(each)) continue;
      const CollectiveLaunch& launch = all.launches[each.launch];
      rows_in_trace[row] = static_cast<Row>(trace_.collectives.size());
      CollectiveRun& run =
          builder_.add_collective({each.start_ns, each.end_ns}, profile_.strings.view(each.name));
      run.group = word_(each.group_hash);
      if (launch.call != kNoRow) {
        run.launch_ns = profile_.calls.start_ns[launch.call];
        run.launch_thread = profile_.calls.kind_of(launch.call).thread;
      }
      if (launch.count < uint64_t{1} << 48) {
        run.bytes = static_cast<uint64_t>(
            static_cast<double>(launch.count) *
            bytes_per_element(collective_data_type_names().find(launch.data_type)));
      }
    }
    std::vector<CollectiveTask::Kind> kinds;
    kinds.reserve(all.kinds.size());
    for (const TransferKind& kind : all.kinds)
      kinds.push_back(kind_of_collective_task(profile_.strings.view(kind.name)));
    for (const Transfer& each : all.transfers) {
      const TransferKind& kind = all.kinds[each.kind];
      if (rows_in_trace[each.collective] == kNoRow || kind.source_rank == kNoPlace) continue;
      builder_.add_transfer({{profile_.tasks.start_ns[each.task], profile_.tasks.end_ns[each.task]},
                             rows_in_trace[each.collective],
                             static_cast<uint32_t>(kind.plane),
                             kind.source_rank,
                             kind.destination_rank,
                             kind.bytes,
                             kinds[each.kind]});
    }
  }

  // The steps that the program marked, or else the model with the most iterations.
  void read_iterations(const Device& device) {
    const std::vector<IterationSeries> all = list_iterations(device);
    if (all.empty()) return;
    const IterationSeries series = std::ranges::max(all, {}, [](const IterationSeries& each) {
      return std::pair(each.is_of_user_steps, each.count);
    });
    for (const Iteration& each : device.iterations) {
      if (each.model != series.model) continue;
      builder_.mark_device_step(std::to_string(each.index), {each.start_ns, each.end_ns});
    }
  }

  void read_calls() {
    const Calls& calls = profile_.calls;
    std::vector<StringId> names;
    for (const CallKind& kind : calls.kinds) names.push_back(word_(kind.name));
    trace_.calls = unset_column<HostSpan>(calls.size());
    tbb::parallel_for(size_t{0}, calls.size(), [&](size_t row) {
      trace_.calls[row] = {calls.start_ns[row], calls.end_ns[row], names[calls.kind[row]],
                           calls.kinds[calls.kind[row]].thread};
    });
  }

  void read_marks() {
    for (const HostMark& mark : profile_.marks) {
      builder_.add_operator(
          {{mark.time_ns, mark.end_ns, word_(mark.message), mark.thread}, SpanKind::kMark});
    }
  }

  const Profile& profile_;
  TraceBuilder& builder_;
  Trace& trace_;
  Words word_;
};

void read_operators(const torch::Recorded& recorded, TraceBuilder& builder) {
  const torch::HostTrace& host = recorded.trace;
  const Words word(host.words, builder), long_text(host.long_texts, builder);
  builder.trace.operators.reserve(builder.trace.operators.size() + host.operators.size() +
                                  host.python_calls.size() + host.collections.size());
  for (const torch::OperatorCall& call : host.operators) {
    const torch::OperatorKind& kind = host.kinds[call.kind];
    OperatorSpan op{{call.start_ns, call.end_ns, word(kind.name), call.thread},
                    SpanKind::kOperator};
    if (call.sequence >= 0) op.sequence = static_cast<uint32_t>(call.sequence);
    if (builder.wants(Detail::kContext)) {
      op.shapes = word(kind.shapes);
      op.data_types = word(kind.data_types);
      op.stack = long_text(kind.stack);
    }
    builder.add_operator(op);
  }
  for (const torch::PythonCall& call : host.python_calls) {
    builder.add_operator(
        {{call.start_ns, call.end_ns, word(call.name), call.thread}, SpanKind::kFunction});
  }
  for (const auto [start_ns, end_ns] : host.collections) {
    builder.add_operator(
        {{start_ns, end_ns, builder.word(kCollectionName), host.process}, SpanKind::kCollection});
  }
  const torch::Links& links = recorded.links;
  for (size_t index = 0; index < links.kernels.size(); ++index) {
    const torch::OperatorCall& op = host.operators[links.operator_of_kernel[index]];
    builder.note_origin({links.kernels[index].start_ns, op.start_ns, op.thread});
  }
}

void read_operators(const mindspore::Recorded& recorded, TraceBuilder& builder) {
  const mindspore::HostActivity& host = recorded.host;
  const Words word(host.strings, builder);
  for (const mindspore::Range& range : host.ranges) {
    if (!range.is_slice()) continue;
    builder.add_operator({{range.start_ns, range.end_ns, word(range.name), range.thread},
                          range.is_python_frame ? SpanKind::kFunction : SpanKind::kOperator});
  }
  for (const mindspore::Link& link : recorded.kernel_links) {
    const mindspore::Range& range = host.ranges[link.range];
    builder.note_origin({link.start_ns, range.start_ns, range.thread});
  }
}

}  // namespace

void read_recording(const Recording& recording, TraceBuilder& builder) {
  const TimedPass pass("gather the trace");
  if (const Profile* profile = recording.profile()) ProfileReader(*profile, builder).read();
  const std::optional<FrameworkFolder>& folder = recording.found().framework;
  if (folder && folder->rank) builder.trace.rank = folder->rank;
  builder.trace.is_of_mindspore = recording.of_mindspore() != nullptr;
  if (recording.of_torch() != nullptr) read_operators(*recording.of_torch(), builder);
  if (recording.of_mindspore() != nullptr) read_operators(*recording.of_mindspore(), builder);
}

}  // namespace npuprof::inline read
