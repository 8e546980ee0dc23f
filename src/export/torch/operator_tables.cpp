#include "export/torch/operator_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/split.h"
#include "base/strings.h"
#include "export/framework/cann_tables.h"

namespace npuprof::torch {
namespace {

int64_t own_host_ns(const Recorded& recorded, Row op) {
  const OperatorCall& call = recorded.trace.operators[op];
  return call.end_ns - call.start_ns - recorded.links.times[op].children_ns;
}

std::vector<std::string> level0_headings(const std::vector<std::string>& /*all*/) {
  return {"Device_id",
          "Op Name",
          "OP Type",
          "Task Type",
          "Task Start Time(us)",
          "Task Duration(us)",
          "Task Wait Time(us)",
          "Block Num",
          "Input Shapes",
          "Input Data Types",
          "Input Formats",
          "Output Shapes",
          "Output Data Types",
          "Output Formats"};
}

}  // namespace

Table kernel_details_table(const Recorded& recorded) {
  KernelDetailsForm form{[](std::vector<std::string> all) { return all; }};
  if (recorded.settings.level == Level::k0) form.choose_columns = level0_headings;
  if (const std::vector<Step>& steps = recorded.links.steps; !steps.empty()) {
    form.step_heading = "Step Id";
    form.step_of = [&steps, finder = StepFinder(steps, StepFinder::End::kIncluded)](
                       Text /*name*/, int64_t start_ns) {
      const Row step = finder.find(start_ns);
      return step == kNoRow ? kBlank : Text(steps[step].id);
    };
  }
  return kernel_details(recorded.profile, std::move(form));
}

Table operator_details_table(const Recorded& recorded) {
  const HostTrace& trace = recorded.trace;
  const std::vector<uint8_t> is_step_kind = kinds_where(trace, is_step);
  const auto rows =
      std::make_shared<Column<Row>>(select_rows(0, trace.operators.size(), [&](Row op) {
        return is_step_kind[trace.operators[op].kind] == 0;
      }));
  return {"operator_details",
          columns_named({"Name", "Input Shapes", "Call Stack", "Host Self Duration(us)",
                         "Host Total Duration(us)", "Device Self Duration(us)",
                         "Device Total Duration(us)", "Device Self Duration With AICore(us)",
                         "Device Total Duration With AICore(us)"}),
          rows->size(), [&recorded, &trace, rows](size_t row, RowBuilder out) {
            const Row op = (*rows)[row];
            const OperatorKind& kind = trace.kind_of(op);
            const OperatorTimes& times = recorded.links.times[op];
            const auto on_device = [&recorded](int64_t ns) {
              return recorded.knows_device_times ? Cell(Duration{ns}) : Cell();
            };
            out.add(trace.words[kind.name],
                    kind.shapes == kAbsent ? kBlank : trace.words[kind.shapes],
                    kind.stack == kAbsent ? kBlank : trace.long_texts[kind.stack],
                    Duration{own_host_ns(recorded, op)},
                    Duration{trace.operators[op].end_ns - trace.operators[op].start_ns},
                    on_device(times.own.all_ns), on_device(times.total.all_ns),
                    on_device(times.own.cube_ns), on_device(times.total.cube_ns));
          }};
}

std::vector<Step> steps_or_whole(const Recorded& recorded) {
  if (!recorded.links.steps.empty()) return recorded.links.steps;
  const Column<OperatorCall>& operators = recorded.trace.operators;
  return {{.host_start_ns = operators.empty() ? Step::kUnknown : operators.front().start_ns}};
}

std::function<void(OutputFile&)> folded_stacks(const Recorded& recorded, Processor processor) {
  const HostTrace& trace = recorded.trace;
  std::map<StringId, int64_t> micros;
  for (Row op = 0; op < trace.operators.size(); ++op) {
    const StringId stack = trace.kind_of(op).stack;
    const int64_t ns = processor == Processor::kCpu ? own_host_ns(recorded, op)
                                                    : recorded.links.times[op].own.all_ns;
    // torch_npu rounds each operator's time down.
    if (stack != kAbsent && stack != StringId::kEmpty && ns > 0)
      add_duration(micros[stack], ns / 1000);
  }
  if (micros.empty()) return nullptr;
  return [&trace, micros = std::move(micros)](OutputFile& file) {
    for (const auto& [stack, total] : micros) {
      std::vector<std::string_view> frames = split(trace.long_texts.view(stack), ';');
      std::reverse(frames.begin(), frames.end());
      std::transform(frames.begin(), frames.end(), frames.begin(), trim);
      file.append(printable(fmt::format("{} {}", fmt::join(frames, ";"), total)) + "\n");
    }
  };
}

}  // namespace npuprof::torch
