#include <algorithm>
#include <cassert>
#include <cmath>
#include <memory>

#include "export/tables/columns.h"
#include "export/tables/summaries.h"
#include "model/kernels.h"

namespace npuprof::inline exporting {
namespace {

double to_thousandths(double value) { return std::nearbyint(value * 1000) / 1000; }

// What one row is about: a kernel, which has `task` and `op`, or a run of a collective.
struct Entry {
  const Device& device;
  Interval span;
  int64_t wait_ns;
  uint32_t model;
  StringId name, type;
  Row task = kNoRow;
  const Operator* op = nullptr;
};

// The counter columns, and the two that are worked out from them.
class CounterColumns {
 public:
  explicit CounterColumns(const Profile& profile) : profile_(profile) {
    for (const Metric& metric : profile.metrics) {
      if (metric.is_in_summary) metrics_.push_back(&metric);
    }
    cube_share_ = find({"mac_ratio", "aic_mac_ratio"});
    const std::array shares = {find({"mte2_ratio", "mte2_exe_ratio"}),
                               find({"mac_ratio", "mac_exe_ratio"}),
                               find({"vec_ratio", "vec_exe_ratio"})};
    if (std::find(shares.begin(), shares.end(), nullptr) == shares.end()) memory_shares_ = shares;
  }

  void add_headings(std::vector<ColumnSpec>& columns) const {
    for (const Metric* metric : metrics_) columns.push_back({metric->heading});
    if (memory_shares_) columns.push_back({"memory_bound"});
    if (cube_share_ != nullptr) columns.push_back({"cube_utilization(%)"});
  }

  void fill(const Entry& entry, RowBuilder& out) const {
    const Row task = entry.task;
    if (task == kNoRow || profile_.tasks.counters[task] == kNoRow) return leave_empty(out);
    for (const Metric* metric : metrics_) out.add(cell(*metric, task));
    if (memory_shares_) out.add(Real{memory_bound(*memory_shares_, task)});
    if (cube_share_ != nullptr) out.add(cube_utilization(task));
  }

 private:
  void leave_empty(RowBuilder& out) const {
    for (size_t index = 0; index < metrics_.size(); ++index) out.add(Cell());
    if (memory_shares_) out.add(Cell());
    if (cube_share_ != nullptr) out.add(Cell());
  }

  const Metric* find(std::initializer_list<std::string_view> headings) const {
    const auto found = std::find_if(metrics_.begin(), metrics_.end(), [&](const Metric* metric) {
      return std::find(headings.begin(), headings.end(), metric->heading) != headings.end();
    });
    return found == metrics_.end() ? nullptr : *found;
  }

  Cell cell(const Metric& metric, Row task) const {
    if (!metric.is_measurable) return {};
    const CoreSample& sample = profile_.sample_of(task, metric.core);
    if (metric.formula == Metric::Formula::kCycles) return sample.cycles;
    return Real{metric.evaluate(sample)};
  }

  // As printed, so that a reader can check the result against the row.
  double printed(const Metric* metric, Row task) const {
    return to_thousandths(metric->evaluate(profile_.sample_of(task, metric->core)));
  }

  double memory_bound(const std::array<const Metric*, 3>& shares, Row task) const {
    const double computing = std::max(printed(shares[1], task), printed(shares[2], task));
    return computing == 0 ? 0 : printed(shares[0], task) / computing;
  }

  Cell cube_utilization(Row task) const {
    const Device& device = profile_.device_of(task);
    const double cycles_per_ns = device.nominal_mhz * device.cube_cores / 1e3;
    if (cycles_per_ns == 0) return {};
    auto duration_ns = static_cast<double>(profile_.tasks.duration_ns(task));
    if (profile_.dialect.summary.idle_cube_has_no_utilization) {
      if (printed(cube_share_, task) == 0) return Real{0};
      duration_ns = profile_.tasks.exact_duration_ns(task);
    }
    const auto cycles = static_cast<double>(profile_.sample_of(task, CoreKind::kCube).cycles);
    return Real{duration_ns <= 0 ? 0 : cycles / (cycles_per_ns * duration_ns) * 100};
  }

  const Profile& profile_;
  std::vector<const Metric*> metrics_;
  const Metric* cube_share_ = nullptr;
  std::optional<std::array<const Metric*, 3>> memory_shares_;  // Loading, cube, vector.
};

Cell iteration_at(const Device& device, uint32_t model, int64_t time_ns) {
  auto iteration =
      std::partition_point(device.iterations.begin(), device.iterations.end(),
                           [&](const Iteration& each) { return each.end_ns < time_ns; });
  iteration = std::find_if(iteration, device.iterations.end(),
                           [&](const Iteration& each) { return each.model == model; });
  return iteration == device.iterations.end() ? Cell() : Cell(iteration->index);
}

// A kernel's task, or a run of a collective.
struct Line {
  Row row : 31;
  Row is_collective : 1;
};

class SummaryRows {
 public:
  explicit SummaryRows(const Profile& profile) : profile_(profile) {
    const Tasks& tasks = profile.tasks;
    const std::vector<OperatorRole> roles = operator_roles(profile);
    const Column<Collective>& collectives = profile.communication.collectives;
    lines_.reserve(tasks.size() + collectives.size());
    for (Row row = 0; row < tasks.size(); ++row) {
      if (tasks.op[row] != kNoRow && roles[tasks.op[row]].is_listed) add(row, false);
    }
    const auto kernels = std::ssize(lines_);
    for (Row row = 0; row < collectives.size(); ++row) {
      if (profile.is_shown(collectives[row]) && !collectives[row].is_fused) add(row, true);
    }
    const auto is_earlier = [&](Line a, Line b) {
      return std::pair(device_of(a), span_of(a).start_ns) <
             std::pair(device_of(b), span_of(b).start_ns);
    };
    assert(std::is_sorted(lines_.begin(), lines_.begin() + kernels, is_earlier));
    std::stable_sort(lines_.begin() + kernels, lines_.end(), is_earlier);
    std::inplace_merge(lines_.begin(), lines_.begin() + kernels, lines_.end(), is_earlier);
  }

  size_t size() const { return lines_.size(); }

  Entry at(size_t index) const {
    const Line line = lines_[index];
    const Row row = line.row;
    const Device& device = profile_.devices[device_of(line)];
    if (line.is_collective) {
      const Collective& collective = profile_.communication.collectives[row];
      const CollectiveLaunch& launch = profile_.communication.launches[collective.launch];
      return {device, span_of(line), wait_ns(index), launch.model, collective.name, launch.type};
    }
    const Operator& op = profile_.operators[profile_.tasks.op[row]];
    return {device, span_of(line), wait_ns(index), profile_.model_of(row), op.name, op.type, row,
            &op};
  }

 private:
  void add(Row row, bool is_collective) {
    lines_.push_back({row & INT32_MAX, is_collective ? 1U : 0U});
  }

  uint16_t device_of(Line line) const {
    return line.is_collective ? profile_.communication.collectives[line.row].device
                              : profile_.tasks.device[line.row];
  }

  Interval span_of(Line line) const {
    if (!line.is_collective) {
      return {profile_.tasks.start_ns[line.row], profile_.tasks.end_ns[line.row]};
    }
    const Collective& collective = profile_.communication.collectives[line.row];
    return {collective.start_ns, collective.end_ns};
  }

  // Since the end of what started just before, on whichever stream.
  int64_t wait_ns(size_t index) const {
    if (index == 0 || device_of(lines_[index - 1]) != device_of(lines_[index])) return 0;
    return std::max<int64_t>(0,
                             span_of(lines_[index]).start_ns - span_of(lines_[index - 1]).end_ns);
  }

  const Profile& profile_;
  Column<Line> lines_;
};

}  // namespace

Table op_summary_table(const Profile& profile) {
  const auto rows = std::make_shared<SummaryRows>(profile);
  const Tasks& tasks = profile.tasks;
  const StringPool& text = profile.strings;
  const bool names_models = profile.dialect.summary.names_models;
  const bool has_subtasks = !profile.dialect.summary.omits_subtask_columns;
  return make_table(
      "op_summary", rows->size(), [rows](size_t index) { return rows->at(index); },
      column("Device_id", [](const Entry& row) { return row.device.id; }),
      column_if(names_models, "Model Name",
                [&](const Entry& row) { return text[profile.model_name(row.model)]; }),
      column("Model ID", [](const Entry& row) { return row.model; }),
      column("Task ID",
             [&](const Entry& row) { return row.op ? Cell(tasks.task[row.task]) : Cell(); }),
      column("Stream ID",
             [&](const Entry& row) { return row.op ? Cell(tasks.stream[row.task]) : Cell(); }),
      column_if(
          names_models, "Infer ID",
          [](const Entry& row) { return iteration_at(row.device, row.model, row.span.start_ns); }),
      column("Op Name", [&](const Entry& row) { return text[row.name]; }),
      column("OP Type", [&](const Entry& row) { return text[row.type]; }),
      column("OP State",
             [&](const Entry& row) { return row.op ? Cell(text[row.op->state]) : Cell(); }),
      column("Task Type",
             [&](const Entry& row) {
               return row.op ? text[row.op->core_type] : Text("COMMUNICATION");
             }),
      column(
          "Task Start Time(us)",
          [&](const Entry& row) { return summary_time(profile, row.device, row.span.start_ns); }),
      column("Task Duration(us)",
             [](const Entry& row) { return Duration{row.span.end_ns - row.span.start_ns}; }),
      column("Task Wait Time(us)", [](const Entry& row) { return Duration{row.wait_ns}; }),
      column("Block Num", [](const Entry& row) { return row.op ? row.op->blocks : 0; }),
      column_if(has_subtasks, "Mix Block Num",
                [](const Entry& row) { return row.op ? Cell(row.op->partner_blocks) : Cell(); }),
      column("HF32 Eligible",
             [&](const Entry& row) { return row.op ? Cell(text[row.op->allows_hf32]) : Cell(); }),
      column("Input Shapes",
             [&](const Entry& row) { return row.op ? Cell(text[row.op->inputs.shapes]) : Cell(); }),
      column("Input Data Types",
             [&](const Entry& row) {
               return row.op ? Cell(text[row.op->inputs.data_types]) : Cell();
             }),
      column(
          "Input Formats",
          [&](const Entry& row) { return row.op ? Cell(text[row.op->inputs.formats]) : Cell(); }),
      column(
          "Output Shapes",
          [&](const Entry& row) { return row.op ? Cell(text[row.op->outputs.shapes]) : Cell(); }),
      column("Output Data Types",
             [&](const Entry& row) {
               return row.op ? Cell(text[row.op->outputs.data_types]) : Cell();
             }),
      column(
          "Output Formats",
          [&](const Entry& row) { return row.op ? Cell(text[row.op->outputs.formats]) : Cell(); }),
      column_if(has_subtasks, "Context ID",
                [&](const Entry& row) {
                  return row.op && tasks.context[row.task] != kNoContext
                             ? Cell(tasks.context[row.task])
                             : Cell();
                }),
      CounterColumns(profile));
}

}  // namespace npuprof::inline exporting
