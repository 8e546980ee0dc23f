#include <algorithm>
#include <cmath>
#include <memory>

#include "analysis/kernels.h"
#include "tables/summaries.h"

namespace npuprof {
namespace {

double to_thousandths(double value) { return std::nearbyint(value * 1000) / 1000; }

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

  void fill(Row task, RowBuilder& out) const {
    const bool has_counters = profile_.tasks.counters[task] != kNoRow;
    for (const Metric* metric : metrics_) out.add(has_counters ? cell(*metric, task) : Cell());
    if (memory_shares_) out.add(has_counters ? Real{memory_bound(*memory_shares_, task)} : Cell());
    if (cube_share_ != nullptr) out.add(has_counters ? cube_utilization(task) : Cell());
  }

 private:
  const Metric* find(std::initializer_list<std::string_view> headings) const {
    const auto found = std::find_if(metrics_.begin(), metrics_.end(), [&](const Metric* metric) {
      return std::find(headings.begin(), headings.end(), metric->heading) != headings.end();
    });
    return found == metrics_.end() ? nullptr : *found;
  }

  Cell cell(const Metric& metric, Row task) const {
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

// Since the end of the kernel that started just before, on whichever stream.
int64_t wait_ns(const Tasks& tasks, const Column<Row>& kernels, size_t index) {
  if (index == 0 || tasks.device[kernels[index - 1]] != tasks.device[kernels[index]]) return 0;
  return std::max<int64_t>(0, tasks.start_ns[kernels[index]] - tasks.end_ns[kernels[index - 1]]);
}

}  // namespace

Table op_summary_table(const Profile& profile) {
  const Tasks& tasks = profile.tasks;
  const std::vector<OperatorRole> roles = operator_roles(profile);
  const auto kernels = std::make_shared<Column<Row>>(select_rows(0, tasks.size(), [&](Row row) {
    return tasks.op[row] != kNoRow && roles[tasks.op[row]].is_listed;
  }));
  const CounterColumns counters(profile);
  Table table{"op_summary", summary_columns({"Model ID",          "Task ID",
                                             "Stream ID",         "Op Name",
                                             "OP Type",           "OP State",
                                             "Task Type",         "Task Start Time(us)",
                                             "Task Duration(us)", "Task Wait Time(us)",
                                             "Block Num",         "Mix Block Num",
                                             "HF32 Eligible",     "Input Shapes",
                                             "Input Data Types",  "Input Formats",
                                             "Output Shapes",     "Output Data Types",
                                             "Output Formats",    "Context ID"}),
              kernels->size()};
  counters.add_headings(table.columns);
  table.fill = [&profile, &tasks, kernels, counters](size_t index, RowBuilder out) {
    const Row row = (*kernels)[index];
    const Device& device = profile.device_of(row);
    const Operator& op = profile.operators[tasks.op[row]];
    const StringPool& text = profile.strings;
    out.add(device.id, profile.model_of(row), tasks.task[row], tasks.stream[row], text[op.name],
            text[op.type], text[op.state], text[op.core_type],
            summary_time(profile, device, tasks.start_ns[row]), Duration{tasks.duration_ns(row)},
            Duration{wait_ns(tasks, *kernels, index)}, op.blocks, op.partner_blocks,
            text[op.allows_hf32]);
    for (const TensorTexts& tensors : {op.inputs, op.outputs}) {
      out.add(text[tensors.shapes], text[tensors.data_types], text[tensors.formats]);
    }
    out.add(tasks.context[row] == kNoContext ? Cell() : Cell(tasks.context[row]));
    counters.fill(row, out);
  };
  return table;
}

}  // namespace npuprof
