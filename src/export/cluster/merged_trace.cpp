#include <fmt/core.h>

#include <set>

#include "export/cluster/files.h"
#include "export/input_forms.h"
#include "write/perfetto.h"

namespace npuprof::inline exporting {

void write_merged_trace(const Gathered& gathered, const Matching& matching, OutputFile& file,
                        Progress& progress) {
  progress.expect(gathered.ranks.size());
  // One process with several devices has one timeline.
  std::set<const Input*> written;
  for (uint32_t row = 0; row < gathered.ranks.size(); ++row, progress.advance(1)) {
    if (!written.insert(gathered.inputs[row]).second) continue;
    Progress uncounted;
    OpenInput input(*gathered.inputs[row], gathered.part, uncounted);
    const std::vector<Trace> traces =
        input.layers_need_traces() ? input.traces(Detail::kTimeline) : std::vector<Trace>();
    std::vector<Layer> layers = layers_of(input, traces);
    for (Layer& layer : layers)
      layer.name.insert(0, fmt::format("Rank {}: ", gathered.ranks[row].rank));
    append_perfetto(layers, {row, -matching.clocks[row].ahead_ns}, file, uncounted);
  }
}

}  // namespace npuprof::inline exporting
