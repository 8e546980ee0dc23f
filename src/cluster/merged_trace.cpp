#include <fmt/core.h>

#include <set>

#include "cluster/files.h"
#include "write/perfetto.h"

namespace npuprof {

void write_merged_trace(const ClusterAnalysis& cluster, OutputFile& file, Progress& progress) {
  const Gathered& gathered = cluster.gathered;
  progress.expect(gathered.ranks.size());
  // One process with several devices has one timeline.
  std::set<const Input*> written;
  for (uint32_t row = 0; row < gathered.ranks.size(); ++row, progress.advance(1)) {
    if (!written.insert(gathered.inputs[row]).second) continue;
    Progress uncounted;
    OpenInput input(*gathered.inputs[row], gathered.part, uncounted);
    const std::vector<Trace> traces =
        input.layers_need_traces() ? input.traces(Detail::kTimeline) : std::vector<Trace>();
    std::vector<Layer> layers = input.layers(traces);
    for (Layer& layer : layers)
      layer.name.insert(0, fmt::format("Rank {}: ", gathered.ranks[row].rank));
    append_perfetto(layers, {row, -cluster.matching.clocks[row].ahead_ns}, file, uncounted);
  }
}

}  // namespace npuprof
