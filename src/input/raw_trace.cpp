#include "input/raw_trace.h"

#include <tbb/parallel_for.h>

#include <algorithm>

#include "analysis/frequency.h"
#include "analysis/kernels.h"
#include "format/names.h"
#include "import/readers.h"
#include "recording/named_tables.h"
#include "torch/analysis_database.h"
#include "trace/names.h"

namespace npuprof {
namespace {

class ProfileReader {
 public:
  ProfileReader(const Profile& profile, TraceBuilder& builder)
      : profile_(profile),
        builder_(builder),
        trace_(builder.trace),
        words_(profile.strings.size()) {}

  void read() {
    trace_.rank = profile_.devices.size() > 1 ? std::nullopt : profile_.rank;
    trace_.chip = profile_.chip;
    trace_.host_name = profile_.host_name;
    trace_.host_uid = profile_.host_uid;
    for (const Device& device : profile_.devices) {
      if (!builder_.takes_device(device.id)) continue;
      trace_.nominal_mhz = device.nominal_mhz;
      trace_.cube_mhz = device.cube_cores * device.nominal_mhz;
      read_tasks(device);
      read_collectives(device);
      read_iterations(device);
      for (const LevelChange& level : frequency_during_session(device)) {
        trace_.core_mhz.push_back({level.time_ns, static_cast<double>(level.value)});
      }
    }
    if (builder_.wants(Detail::kAnswers)) read_calls();
    if (builder_.wants(Detail::kContext)) read_marks();
  }

 private:
  StringId word(StringId id) {
    std::optional<StringId>& own = words_[static_cast<size_t>(id)];
    if (!own) own = builder_.word(profile_.strings.view(id));
    return *own;
  }
  TensorList words(const TensorTexts& texts) {
    return {word(texts.shapes), word(texts.data_types), word(texts.formats)};
  }

  void read_tasks(const Device& device) {
    const Tasks& tasks = profile_.tasks;
    const std::vector<OperatorRole> roles = operator_roles(profile_);
    // At level 0, one operator may stand for tasks on different cores.
    std::vector<std::pair<StringId, Row>> kinds(profile_.operators.size(), {{}, kNoRow});
    std::vector<std::pair<const Metric*, Pipe>> pipes;
    for (const Metric& metric : profile_.metrics) {
      const auto pipe = pipe_of_counter(metric.heading);
      if (pipe && metric.is_in_summary && builder_.wants(Detail::kContext))
        pipes.emplace_back(&metric, *pipe);
    }
    trace_.kernels.reserve(device.end_task - device.first_task);
    for (Row task = device.first_task; task < device.end_task; ++task) {
      Work work{tasks.start_ns[task], tasks.end_ns[task],
                profile_.from_launch(task, profile_.launches.time_ns, kNoTime),
                profile_.from_launch(task, profile_.launches.thread, 0U), tasks.stream[task]};
      // Exports know only the call that launched a task, so its start stands for the launch.
      if (const Row call = profile_.call_of(task); call != kNoRow) {
        work.launch_ns = profile_.calls.start_ns[call];
      }
      const Row op = tasks.op[task];
      if (op == kNoRow || !roles[op].counts_as_computing) {
        if (!tasks.wraps_subtasks(task)) builder_.add_chore(work, word(profile_.type_of(task)));
        continue;
      }
      const StringId core = profile_.kernel_type_of(task);
      if (kinds[op].second == kNoRow || kinds[op].first != core) {
        const Operator& each = profile_.operators[op];
        kinds[op] = {core, builder_.kind_row({word(each.name), word(each.type), word(core),
                                              words(each.inputs), words(each.outputs)})};
      }
      work.kind = kinds[op].second;
      for (const auto& [metric, pipe] : pipes) {
        if (tasks.counters[task] == kNoRow) break;
        work.shares.note(pipe, metric->evaluate(profile_.sample_of(task, metric->core)));
      }
      builder_.add_kernel(work);
    }
  }

  void read_collectives(const Device& device) {
    const Communication& all = profile_.communication;
    std::vector<const TransferKind*> with_peer(all.collectives.size());
    for (const Transfer& transfer : all.transfers) {
      const TransferKind& kind = all.kinds[transfer.kind];
      if (kind.destination_rank != kNoPlace && kind.destination_rank != kind.source_rank) {
        with_peer[transfer.collective] = &kind;
      }
    }
    for (Row row = 0; row < all.collectives.size(); ++row) {
      const Collective& each = all.collectives[row];
      if (&profile_.devices[each.device] != &device || !profile_.is_shown(each)) continue;
      const CollectiveLaunch& launch = all.launches[each.launch];
      CollectiveRun& run =
          builder_.add_collective({each.start_ns, each.end_ns}, profile_.strings.view(each.name));
      run.group = word(each.group_hash);
      if (launch.call != kNoRow) {
        run.launch_ns = profile_.calls.start_ns[launch.call];
        run.launch_thread = profile_.calls.kind_of(launch.call).thread;
      }
      if (launch.count < uint64_t{1} << 48) {
        run.bytes = static_cast<uint64_t>(
            static_cast<double>(launch.count) *
            bytes_per_element(collective_data_type_names().find(launch.data_type)));
      }
      if (with_peer[row] != nullptr && is_point_to_point(trace_.strings.view(run.type))) {
        run.own_place = with_peer[row]->source_rank;
        run.peer_place = with_peer[row]->destination_rank;
      }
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
    for (const CallKind& kind : calls.kinds) names.push_back(word(kind.name));
    trace_.calls.resize(calls.size());
    tbb::parallel_for(size_t{0}, calls.size(), [&](size_t row) {
      trace_.calls[row] = {calls.start_ns[row], calls.end_ns[row], names[calls.kind[row]],
                           calls.kinds[calls.kind[row]].thread};
    });
  }

  void read_marks() {
    for (const HostMark& mark : profile_.marks) {
      builder_.add_operator(
          {{mark.time_ns, mark.end_ns, word(mark.message), mark.thread}, SpanKind::kMark});
    }
  }

  const Profile& profile_;
  TraceBuilder& builder_;
  Trace& trace_;
  std::vector<std::optional<StringId>> words_;
};

}  // namespace

void read_recording(const Recording& recording, TraceBuilder& builder) {
  if (const Profile* profile = recording.profile()) ProfileReader(*profile, builder).read();
  const Analyser* analyser = recording.analyser();
  if (analyser == nullptr) return;
  if (recording.found().framework->rank) builder.trace.rank = recording.found().framework->rank;
  // Operators share a few long texts, which are known again by their addresses.
  absl::flat_hash_map<const char*, StringId> words;
  const auto word = [&](std::string_view text) {
    if (text.empty()) return StringId::kEmpty;
    const auto [known, is_new] = words.try_emplace(text.data());
    return is_new ? known->second = builder.word(text) : known->second;
  };
  const auto add_event = [&](const HostEvent& event) {
    constexpr std::array kKinds = {SpanKind::kOperator, SpanKind::kFunction, SpanKind::kCollection};
    const StringId name = word(event.kind == HostEvent::kCollection ? kCollectionName : event.name);
    OperatorSpan op{{event.span.start_ns, event.span.end_ns, name, event.thread},
                    kKinds[event.kind]};
    if (builder.wants(Detail::kTimeline)) {
      op.shapes = word(event.shapes);
      op.data_types = word(event.data_types);
      op.stack = word(event.stack);
    }
    builder.add_operator(op);
  };
  const auto add_origin = [&](int64_t work_ns, uint32_t thread, int64_t time_ns) {
    builder.note_origin({work_ns, time_ns, thread});
  };
  analyser->visit_host({add_event, add_origin});
}

TableFinder tables_of(const Recording& recording) {
  return [tables = list_tables(recording)](std::string_view stem, const ReadRows& read) {
    const auto found = std::ranges::find(tables, stem, &NamedTable::name);
    if (found == tables.end()) return;
    if (Table table = found->make(); table.rows > 0) read(*rows_of(std::move(table)));
  };
}

RankAnalysis analyse_recording(const Recording& recording, const Trace& trace) {
  RankAnalysis analysis;
  add_step_records(trace, analysis);
  std::vector<Step> steps;
  for (const TraceStep& step : trace.steps) {
    steps.push_back({step.id, step.span.start_ns, step.span.end_ns - 1});
  }
  const Transits transits(recording.profile(), trace.device);
  const std::vector<Table> tables = torch::communication_tables(transits, steps);
  const auto find = [&](std::string_view name, const ReadRows& read) {
    const auto found = std::ranges::find(tables, name, &Table::name);
    if (found != tables.end()) read(*rows_of(*found));
  };
  read_communication_tables(find, analysis);
  return analysis;
}

}  // namespace npuprof
