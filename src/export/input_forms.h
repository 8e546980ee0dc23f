// The vendor's timeline and sums for any input: an export's own, or else made from raw data.
#pragma once

#include <span>
#include <vector>

#include "read/input/open_input.h"

namespace npuprof::inline exporting {

// The sums for steps, collectives and links on the trace's device.
RankAnalysis analysis_of(OpenInput& input, const Trace& trace);

// The whole timeline. It must not outlive the input or the traces. If the input's layers need
// traces, those have to be of Detail::kTimeline. Otherwise it may run side by side with
// `input.traces`.
std::vector<Layer> layers_of(OpenInput& input, std::span<const Trace> traces);

}  // namespace npuprof::inline exporting
