#include <algorithm>

#include "export/tables/summaries.h"

namespace npuprof::inline exporting {

Table fusion_op_table(const Profile& profile) {
  const bool names_device =
      profile.dialect.summary.uses_script_graph_tables && profile.devices.size() == 1;
  const Cell owner = names_device ? Cell(profile.devices.front().id) : Cell(Text("host"));
  return {"fusion_op",
          summary_columns({"Model Name", "Model ID", "Fusion Op", "Original Ops",
                           "Memory Input(KB)", "Memory Output(KB)", "Memory Weight(KB)",
                           "Memory Workspace(KB)", "Memory Total(KB)"}),
          profile.fusions.size(), [&profile, owner](size_t row, RowBuilder out) {
            const Fusion& fusion = profile.fusions[row];
            const StringPool& text = profile.strings;
            out.add(owner, text[profile.model_name(fusion.model, StringId::kEmpty)], fusion.model,
                    text[fusion.name], text[fusion.original_ops]);
            for (const uint64_t bytes : fusion.bytes) {
              out.add(Real{static_cast<double>(bytes) / 1024, 6});
            }
          }};
}

Table step_trace_table(const Profile& profile) {
  struct Line {
    const Device* device;
    const Iteration* iteration;
    ForwardBackward pass;
  };
  std::vector<Line> lines;
  size_t most_reductions = 0;
  for (const Device& device : profile.devices) {
    for (const Iteration& iteration : device.iterations) {
      if (iteration.passes.empty()) lines.push_back({&device, &iteration, {}});
      for (const ForwardBackward& pass : iteration.passes) {
        lines.push_back({&device, &iteration, pass});
      }
      most_reductions = std::max(most_reductions, iteration.reductions.size());
    }
  }
  // A spreadsheet has 16,384 columns. The timeline shows all reductions.
  most_reductions = std::min<size_t>(most_reductions, 8000);
  Table table{"step_trace",
              summary_columns({"Iteration ID", "FP Start(us)", "BP End(us)", "Iteration End(us)",
                               "Iteration Time(us)", "FP to BP Time(us)", "Iteration Refresh(us)",
                               "Data Aug Bound(us)", "Model ID"}),
              lines.size()};
  for (size_t index = 0; index < most_reductions; ++index) {
    table.columns.insert(table.columns.end(), {{"Reduce Start(us)"}, {"Reduce Duration(us)"}});
  }
  table.fill = [&profile, lines = std::move(lines), most_reductions](size_t row, RowBuilder out) {
    const Line& line = lines[row];
    const Iteration& iteration = *line.iteration;
    const bool omits_zeros = profile.dialect.summary.uses_script_graph_tables;
    const auto time = [&](int64_t ns) -> Cell {
      if (ns == 0) return omits_zeros ? Cell() : Instant{0};
      return summary_time(profile, *line.device, ns);
    };
    const auto length = [&](int64_t ns) { return ns == 0 && omits_zeros ? Cell() : Duration{ns}; };
    out.add(line.device->id, iteration.index, time(line.pass.start_ns),
            time(line.pass.end_ns.value_or(0)), time(iteration.end_ns),
            length(iteration.end_ns - iteration.start_ns), length(line.pass.duration_ns),
            length(line.pass.refresh_ns), length(line.pass.lead_in_ns), iteration.model);
    for (size_t index = 0; index < most_reductions; ++index) {
      if (index < iteration.reductions.size()) {
        const auto [start_ns, end_ns] = iteration.reductions[index];
        out.add(time(start_ns), Duration{end_ns - start_ns});
      } else {
        out.add(Cell(), Cell());
      }
    }
  };
  return table;
}

}  // namespace npuprof::inline exporting
