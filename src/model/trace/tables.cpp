#include <algorithm>

#include "model/trace/forms.h"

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

// The step, the launch and the operator.
void add_origin(const Trace& trace, const Work& work, RowBuilder& out) {
  const auto step = std::ranges::upper_bound(
      trace.steps, work.start_ns, {}, [](const TraceStep& each) { return each.span.end_ns; });
  const bool is_in_step =
      step != trace.steps.end() && step->span.start_ns <= work.start_ns && !step->id.empty();
  out.add(is_in_step ? Cell(Text(step->id)) : Cell(),
          work.launch_ns == kNoTime ? Cell() : Cell(work.launch_ns),
          work.op == kNoRow ? Cell() : Cell(trace.strings[trace.operators[work.op].name]));
}

Table kernel_table(const Trace& trace) {
  return {"kernels",
          timed_columns({"type", "core", "stream", "step", "launch_ns", "operator", "input_shapes",
                         "input_types", "output_shapes", "cube_share", "vector_share",
                         "memory_share", "scalar_share"}),
          trace.kernels.size(), [&trace](size_t row, RowBuilder out) {
            const Work& kernel = trace.kernels[row];
            const KernelKind& kind = trace.kind_of(kernel);
            add_timed(trace, kind.name, kernel, out);
            out.add(trace.strings[kind.type], text_or_null(trace, kind.core), kernel.stream);
            add_origin(trace, kernel, out);
            for (const StringId id :
                 {kind.inputs.shapes, kind.inputs.data_types, kind.outputs.shapes}) {
              out.add(text_or_null(trace, id));
            }
            const bool has_shares = kernel.shares.parts != PipeShares().parts;
            for (const uint16_t part : kernel.shares.parts) {
              out.add(has_shares ? Cell(Real{part / PipeShares::kWhole}) : Cell());
            }
          }};
}

Table collective_table(const Trace& trace) {
  return {"collectives",
          timed_columns({"type", "group_name", "bytes", "step", "launch_ns", "operator"}),
          trace.collectives.size(), [&trace](size_t row, RowBuilder out) {
            const CollectiveRun& run = trace.collectives[row];
            add_timed(trace, run.name, run, out);
            out.add(trace.strings[run.type], text_or_null(trace, run.group),
                    run.bytes == 0 ? Cell() : Cell(run.bytes));
            add_origin(trace, run, out);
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
  return {"operators", timed_columns({"thread", "kind", "input_shapes", "input_types", "stack"}),
          trace.operators.size(), [&trace](size_t row, RowBuilder out) {
            const OperatorSpan& op = trace.operators[row];
            add_timed(trace, op.name, op, out);
            out.add(op.thread, kSpanKindNames[static_cast<size_t>(op.kind)],
                    text_or_null(trace, op.shapes), text_or_null(trace, op.data_types),
                    text_or_null(trace, op.stack));
          }};
}

Table step_table(const Trace& trace) {
  return {"steps", timed_columns({"computing_us", "exposed_communication_us", "idle_us", "phase"}),
          trace.steps.size(), [&trace](size_t row, RowBuilder out) {
            const TraceStep& step = trace.steps[row];
            const TimeSplit& split = step.split;
            out.add(Text(step.id), step.span.start_ns, Duration{split.total_ns()},
                    Duration{split.computing_ns}, Duration{split.exposed_ns},
                    Duration{split.idle_ns},
                    step.phase == StepPhase::kNone ? Cell() : Cell(name_of(step.phase)));
          }};
}

constexpr auto kTables = std::to_array<TraceTable>({{"kernels", kernel_table},
                                                    {"collectives", collective_table},
                                                    {"steps", step_table},
                                                    {"calls", call_table, false},
                                                    {"operators", operator_table, false}});

}  // namespace

std::span<const TraceTable> trace_tables() { return kTables; }

}  // namespace npuprof::inline model
