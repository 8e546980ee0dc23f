#include "app/answers/report_charts.h"

#include "app/answers/forms.h"
#include "base/say.h"

namespace npuprof::inline app {
namespace {

// Reads one row by its fields' keys.
struct Cells {
  const AnswerTable& table;
  const AnswerRow& row;

  double number(std::string_view key) const { return table.at(row, key).number().value_or(0); }
  std::string text(std::string_view key) const { return table.at(row, key).text(); }
  Phrase phrase(std::string_view key) const {
    const auto* own = std::get_if<Phrase>(&table.at(row, key).data);
    return own == nullptr ? Phrase() : *own;
  }
};

}  // namespace

StackChart step_chart(const AnswerTable& steps) {
  StackChart chart{split_series()};
  for (const AnswerRow& row : steps.rows) {
    const Cells cells{steps, row};
    chart.labels.push_back(cells.text("step"));
    chart.stacks_ns.push_back({cells.number("computing_us"),
                               cells.number("exposed_communication_us"), cells.number("idle_us")});
    chart.spots.push_back(row.spot);
  }
  return chart;
}

BlockChart layer_chart(const AnswerTable& typical_layer) {
  BlockChart chart{{say("Kernel"), say("Could be fused")}};
  double kind = 0, until_ns = 0;
  for (const AnswerRow& row : typical_layer.rows) {
    const Cells cells{typical_layer, row};
    if (std::exchange(kind, cells.number("layer_kind")) != kind) {
      chart.lanes.push_back(cells.phrase("pass").empty() ? cells.phrase("phase")
                                                         : cells.phrase("pass"));
      until_ns = 0;
    }
    const double start_ns = std::exchange(until_ns, until_ns + cells.number("p50_us"));
    const std::string pattern = cells.text("pattern");
    chart.blocks.push_back(
        {start_ns, until_ns, chart.lanes.size() - 1, pattern.empty() ? 0U : 1U,
         pattern.empty() ? cells.text("type") : fmt::format("{} ({})", cells.text("type"), pattern),
         row.spot});
  }
  return chart;
}

BlockChart flame_chart(const AnswerTable& modules) {
  BlockChart chart{{say("forward"), say("backward")}};
  double backward_start_ns = 0;
  for (const AnswerRow& row : modules.rows) {
    if (const Cells cells{modules, row}; cells.number("depth") == 0)
      backward_start_ns += cells.number("forward_device_us");
  }
  for (const auto& [series, key] :
       {std::pair(size_t{0}, "forward_device_us"), {1, "backward_device_us"}}) {
    std::vector<double> next_ns = {series == 0 ? 0 : backward_start_ns};  // Indexed by depth.
    for (const AnswerRow& row : modules.rows) {
      const Cells cells{modules, row};
      const size_t depth = std::min(static_cast<size_t>(cells.number("depth")), next_ns.size() - 1);
      const double start_ns = next_ns[depth];
      next_ns.resize(depth + 1);
      next_ns[depth] += cells.number(key);
      next_ns.push_back(start_ns);
      if (cells.number(key) == 0) continue;
      const std::string path = cells.text("name");
      chart.lanes.resize(std::max(chart.lanes.size(), depth + 1));
      chart.blocks.push_back(
          {start_ns, next_ns[depth], depth, series, path.substr(path.rfind('/') + 1), row.spot});
    }
  }
  return chart;
}

Roofline roofline_of(const AnswerTable& kernels_by_shape, Peaks peaks) {
  Roofline chart{peaks.teraflops, peaks.gigabytes_per_s, {}};
  for (const AnswerRow& row : kernels_by_shape.rows) {
    const Cells cells{kernels_by_shape, row};
    if (cells.number("tflops") <= 0 || cells.number("flop_per_byte") <= 0) continue;
    chart.points.push_back({cells.text("type") + " " + cells.text("shapes"),
                            cells.number("flop_per_byte"), cells.number("tflops"),
                            cells.number("total_us"), row.spot.value()});
  }
  return chart;
}

LineChart memory_chart(const MemoryUse& memory, int64_t origin_ns) {
  LineChart chart;
  for (const auto& [name, readings] : {std::pair(say("Allocated"), &memory.allocated),
                                       {say("Reserved"), &memory.reserved},
                                       {say("Whole process"), &memory.of_process}}) {
    if (readings->empty()) continue;
    chart.series.push_back(name);
    auto& points = chart.points.emplace_back();
    for (const Reading& each : *readings) points.emplace_back(each.time_ns - origin_ns, each.value);
  }
  return chart;
}

}  // namespace npuprof::inline app
