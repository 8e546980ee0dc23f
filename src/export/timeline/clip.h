#pragma once

#include "model/graphs.h"
#include "model/layer.h"

namespace npuprof::inline exporting {

// Keeps the events that start in the window or reach into it. Arrows keep their starts wherever
// those are, as in the vendor's timeline of chosen iterations.
void clip(Layer& layer, Interval window);

}  // namespace npuprof::inline exporting
