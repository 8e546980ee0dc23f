#include <algorithm>
#include <memory>

#include "model/trace/forms.h"
#include "model/trace/peers.h"
#include "model/trace/steps.h"

namespace npuprof::inline model {
namespace {

std::vector<ColumnSpec> timed_columns(std::initializer_list<const char*> names) {
  std::vector<ColumnSpec> columns = {{"name"}, {"start_ns"}, {"duration_us"}};
  for (const char* name : names) columns.push_back({name});
  return columns;
}

Cell text_or_null(const Trace& trace, StringId id) {
  const bool is_known = id != StringId::kNotAvailable && id != StringId::kEmpty;
  return is_known ? Cell(trace.strings[id]) : Cell();
}

void add_timed(const Trace& trace, StringId name, const auto& event, RowBuilder& out) {
  out.add(trace.strings[name], event.start_ns, Duration{event.end_ns - event.start_ns});
}

Cell word_or_null(Text word) { return word.view().empty() ? Cell() : Cell(word); }

// Each distinct list of shapes or types, as tidy_list gives it.
class TidyLists {
 public:
  explicit TidyLists(const Trace& trace) : trace_(trace) {}

  void add(StringId list) {
    const auto [tidy, is_new] = tidy_.try_emplace(list);
    if (is_new) tidy->second = strings_.intern(tidy_list(trace_, list));
  }
  Cell operator[](StringId list) const { return word_or_null(strings_[tidy_.at(list)]); }

 private:
  const Trace& trace_;
  StringPool strings_;
  absl::flat_hash_map<StringId, StringId> tidy_;
};

// The step, its phase, the launch and the operator.
void add_origin(const Trace& trace, const Work& work, RowBuilder& out) {
  const TraceStep* step = step_at(trace.steps, work.start_ns);
  out.add(step != nullptr ? word_or_null(Text(step->id)) : Cell(),
          step != nullptr ? word_or_null(name_of(step->phase)) : Cell(),
          work.launch_ns == kNoTime ? Cell() : Cell(work.launch_ns),
          work.op == kNoRow ? Cell() : Cell(trace.strings[trace.operators[work.op].name]));
}

Table kernel_table(const Trace& trace) {
  const auto lists = std::make_shared<TidyLists>(trace);
  for (const KernelKind& kind : trace.kinds) {
    for (const StringId list : {kind.inputs.shapes, kind.inputs.data_types, kind.outputs.shapes})
      lists->add(list);
  }
  return {"kernels",
          timed_columns({"type", "core", "stream", "step", "phase", "launch_ns", "operator",
                         "input_shapes", "input_types", "output_shapes", "cube_share",
                         "vector_share", "memory_share", "scalar_share", "layer", "pass"}),
          trace.kernels.size(), [&trace, lists](size_t row, RowBuilder out) {
            const Work& kernel = trace.kernels[row];
            const KernelKind& kind = trace.kind_of(kernel);
            add_timed(trace, kind.name, kernel, out);
            out.add(trace.strings[kind.type], text_or_null(trace, kind.core), kernel.stream);
            add_origin(trace, kernel, out);
            out.add((*lists)[kind.inputs.shapes], (*lists)[kind.inputs.data_types],
                    (*lists)[kind.outputs.shapes]);
            const PipeShares& shares = kernel.shares;
            for (const double share : {shares.of(Pipe::kCube), shares.of(Pipe::kVector),
                                       shares.of_memory(), shares.of(Pipe::kScalar)}) {
              out.add(shares.are_known() ? Cell(Real{share}) : Cell());
            }
            const KernelPlace& place = trace.places[row];
            out.add(place.layer == KernelPlace::kNoLayer ? Cell() : Cell(place.layer),
                    word_or_null(name_of(place.pass)));
          }};
}

Table collective_table(const Trace& trace) {
  return {"collectives",
          timed_columns({"type", "group_name", "bytes", "step", "phase", "launch_ns", "operator",
                         "waited_us", "parallel_group"}),
          trace.collectives.size(), [&trace](size_t row, RowBuilder out) {
            const CollectiveRun& run = trace.collectives[row];
            add_timed(trace, run.name, run, out);
            out.add(trace.strings[run.type], text_or_null(trace, run.group),
                    run.bytes == 0 ? Cell() : Cell(run.bytes));
            add_origin(trace, run, out);
            const Group* group = find_group(trace, run.group);
            out.add(run.waited_ns ? Cell(Duration{*run.waited_ns}) : Cell(),
                    group != nullptr ? Cell(Text(group->name)) : Cell());
          }};
}

Table call_table(const Trace& trace) {
  return {"calls", timed_columns({"thread"}), trace.calls.size(),
          [&trace](size_t row, RowBuilder out) {
            add_timed(trace, trace.calls[row].name, trace.calls[row], out);
            out.add(trace.calls[row].thread);
          }};
}

Table operator_table(const Trace& trace) {
  const auto lists = std::make_shared<TidyLists>(trace);
  for (const OperatorSpan& op : trace.operators) {
    lists->add(op.shapes);
    lists->add(op.data_types);
  }
  return {"operators", timed_columns({"thread", "kind", "input_shapes", "input_types", "stack"}),
          trace.operators.size(), [&trace, lists](size_t row, RowBuilder out) {
            const OperatorSpan& op = trace.operators[row];
            add_timed(trace, op.name, op, out);
            out.add(op.thread, kSpanKindNames[static_cast<size_t>(op.kind)], (*lists)[op.shapes],
                    (*lists)[op.data_types], text_or_null(trace, op.stack));
          }};
}

Table step_table(const Trace& trace) {
  return {"steps", timed_columns({"computing_us", "exposed_communication_us", "idle_us", "phase"}),
          trace.steps.size(), [&trace](size_t row, RowBuilder out) {
            const TraceStep& step = trace.steps[row];
            const TimeSplit& split = step.split;
            out.add(Text(step.id), step.span.start_ns, Duration{split.total_ns()},
                    Duration{split.computing_ns}, Duration{split.exposed_ns},
                    Duration{split.idle_ns}, word_or_null(name_of(step.phase)));
          }};
}

constexpr auto kTables = std::to_array<TraceTable>({{"kernels", kernel_table},
                                                    {"collectives", collective_table},
                                                    {"steps", step_table},
                                                    {"calls", call_table, false},
                                                    {"operators", operator_table, false}});

}  // namespace

std::string tidy_list(const Trace& trace, StringId list) {
  if (list == StringId::kNotAvailable) return "";
  std::string text(trace.strings.view(list));
  std::erase_if(text,
                [](char letter) { return letter == '"' || letter == '\r' || letter == '\n'; });
  return text.erase(text.find_last_not_of(';') + 1);
}

std::span<const TraceTable> trace_tables() { return kTables; }

}  // namespace npuprof::inline model
