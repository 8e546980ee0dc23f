#include "export/mindspore/pipeline_summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>

#include "base/strings.h"
#include "export/framework/cann_tables.h"
#include "export/mindspore/pipeline_advice.h"
#include "read/framework/python_text.h"
#include "write/print.h"

namespace npuprof::mindspore {
namespace {

constexpr uint8_t kAllDecimals = 15;

double rounded(double value, int decimals = 2) {
  return parse_number<double>(fmt::format("{:.{}f}", value, decimals)).value_or(0);
}

// MindSpore writes -1 for what it does not know.
std::string number(std::optional<double> value) { return value ? python_float(*value) : "-1"; }

template <class Number>
std::string list(const std::vector<Number>& values) {
  return fmt::format("[{}]", fmt::join(values, ", "));
}

double average(const std::vector<int64_t>& values) {
  return static_cast<double>(std::accumulate(values.begin(), values.end(), int64_t{0})) /
         static_cast<double>(values.size());
}

// The nearest operations below that have a queue.
std::vector<uint32_t> queued_children(const Pipeline& pipeline, uint32_t id) {
  std::vector<uint32_t> found;
  std::vector<uint32_t> waiting = pipeline.operations[id].children;
  for (size_t next = 0; next < waiting.size(); ++next) {
    const PipelineOperation& child = pipeline.operations[waiting[next]];
    if (child.queue_length) {
      found.push_back(waiting[next]);
    } else {
      waiting.insert(waiting.end(), child.children.begin(), child.children.end());
    }
  }
  return found;
}

std::vector<OperationLoad> measure_queues(const Pipeline& pipeline) {
  std::vector<OperationLoad> loads;
  for (const PipelineOperation& operation : pipeline.operations) {
    std::string name = operation.type;
    if (name.ends_with("Op")) name.resize(name.size() - 2);
    OperationLoad load{name, fmt::format("{}(id={})", name, loads.size())};
    if (const std::vector<int64_t>& sizes = operation.queue_sizes; !sizes.empty()) {
      const double size = rounded(average(sizes));
      const auto empty = static_cast<double>(std::count(sizes.begin(), sizes.end(), 0));
      load.queue = {size,
                    rounded(100 * size / static_cast<double>(operation.queue_length.value_or(1))),
                    rounded(100 * empty / static_cast<double>(sizes.size()))};
    }
    loads.push_back(std::move(load));
  }
  return loads;
}

}  // namespace

Table pipeline_table(const Pipeline& pipeline) {
  const auto pool = std::make_shared<StringPool>();
  const auto text = [&](const std::string& value) { return Cell((*pool)[pool->intern(value)]); };
  const Cell blank = Text();
  std::vector<std::vector<Cell>> rows;
  std::vector<std::pair<uint32_t, Cell>> waiting = {{0, blank}};  // Each with its parent.
  for (size_t next = 0; next < waiting.size(); ++next) {
    const auto [id, parent] = waiting[next];
    const PipelineOperation& operation = pipeline.operations[id];
    const std::vector<uint32_t> children = queued_children(pipeline, id);
    for (const uint32_t child : children) waiting.emplace_back(child, id);
    std::array<Cell, 4> queue = {blank, blank, blank, blank};
    if (const auto length = operation.queue_length) {
      queue = {text(list(operation.queue_sizes)), blank, *length, blank};
      if (!operation.queue_sizes.empty()) {
        const double size = average(operation.queue_sizes);
        queue[1] = Real{size, kAllDecimals};
        queue[3] = Real{size / static_cast<double>(*length), kAllDecimals};
      }
    }
    rows.push_back({id, text(operation.type), operation.workers, queue[0], queue[1], queue[2],
                    queue[3], pipeline.sampling_interval_ms, parent,
                    children.empty() ? blank : text(list(children))});
  }
  Table table = table_of_rows(
      "minddata_pipeline_raw",
      columns_named({"op_id", "op_type", "num_workers", "output_queue_size",
                     "output_queue_average_size", "output_queue_length", "output_queue_usage_rate",
                     "sample_interval", "parent_id", "children_id"}),
      std::move(rows));
  table.fill = [pool, fill = std::move(table.fill)](size_t row, RowBuilder out) { fill(row, out); };
  return table;
}

template <class Items, class ToValue>
void PipelineSummary::add(std::string name, const Items& items, ToValue to_value) {
  if (items.empty()) return;
  auto& [key, values] = lists_.emplace_back();
  key.swap(name);
  for (const auto& item : items) values.push_back(Value{to_value(item)});
}

PipelineSummary::PipelineSummary(const Pipeline& pipeline, std::span<const double> cpu_percent,
                                 const BatchTrace& trace) {
  const std::vector<PipelineOperation>& operations = pipeline.operations;
  std::vector<OperationLoad> loads = measure_queues(pipeline);
  const auto as_string = [](const std::string& text) { return Value{text, true}; };
  const auto of_queue = [](double OperationLoad::Queue::*figure) {
    return [figure](const OperationLoad& load) {
      return number(load.queue ? std::optional((*load.queue).*figure) : std::nullopt);
    };
  };
  add("op_ids", loads, [&](const auto& load) { return std::to_string(&load - loads.data()); });
  add("op_names", loads, [&](const auto& load) { return as_string(load.name); });
  add("pipeline_ops", loads, [&](const auto& load) { return as_string(load.label); });
  add("num_workers", operations, [](const auto& each) { return std::to_string(each.workers); });
  add("queue_average_size", loads, of_queue(&OperationLoad::Queue::average_size));
  add("queue_utilization_pct", loads, of_queue(&OperationLoad::Queue::used_percent));
  add("queue_empty_freq_pct", loads, of_queue(&OperationLoad::Queue::empty_percent));
  add("children_ids", operations, [](const auto& each) { return list(each.children); });
  add("parent_id", operations,
      [](const auto& each) { return each.parent ? std::to_string(*each.parent) : number({}); });
  add("avg_cpu_pct", cpu_percent, [](double percent) { return number(rounded(percent)); });
  for (const auto& [name, phase] : {std::pair("per_pipeline_time", BatchTrace::kPipeline),
                                    std::pair("per_push_queue_time", BatchTrace::kPush),
                                    std::pair("per_batch_time", BatchTrace::kBatch)}) {
    add(name, std::array{trace.average_ms(phase)},
        [](std::optional<double> ms) { return ms ? number(rounded(*ms, 3)) : number({}); });
  }
  if (cpu_percent.size() != loads.size()) return;

  for (size_t id = 0; id < loads.size(); ++id) {
    const auto workers = static_cast<double>(operations[id].workers);
    if (workers > 0) loads[id].cpu_percent_per_worker = rounded(rounded(cpu_percent[id]) / workers);
  }
  add("avg_cpu_pct_per_worker", loads,
      [](const auto& load) { return number(load.cpu_percent_per_worker); });
  const PipelineAdvice advice = advise(pipeline, loads);
  add("cpu_analysis_details", advice.on_cpu, as_string);
  add("queue_analysis_details", advice.on_queues, as_string);
  if (advice.bottleneck.empty()) return;
  add("bottleneck_warning", std::array{advice.bottleneck}, as_string);
  add("bottleneck_suggestion", std::array{advice.remedy}, as_string);
}

std::string PipelineSummary::json() const {
  std::string text;
  for (const auto& [name, values] : lists_) {
    text += fmt::format("{}\"{}\": [", text.empty() ? "{" : ", ", name);
    for (const Value& value : values) {
      if (&value != values.data()) text += ", ";
      text += value.is_string ? json_string(value.text) : value.text;
    }
    text += ']';
  }
  return text + "}\n";
}

std::string PipelineSummary::csv() const {
  std::string text;
  for (const auto& [name, values] : lists_) {
    text += name;
    for (const Value& value : values) {
      text += ',';
      if (!value.is_string && !value.text.starts_with('[')) {
        text += value.text;  // A number, whose minus sign starts no formula.
        continue;
      }
      std::string cell(room_for(value.text.size()), '\0');
      text.append(cell.data(), print_csv_cell(cell.data(), Text(value.text)));
    }
    text += '\n';
  }
  return text;
}

}  // namespace npuprof::mindspore
