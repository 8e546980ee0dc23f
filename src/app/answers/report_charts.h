// The report's pictures. Each is drawn from one of its tables.
#pragma once

#include "app/answers/documents.h"

namespace npuprof::inline app {

StackChart step_chart(const AnswerTable& steps);
// A lane for each kind of layer, with its kernels side by side.
BlockChart layer_chart(const AnswerTable& typical_layer);
// A module's width is its kernels' time, and its children lie below it.
BlockChart flame_chart(const AnswerTable& modules);
Roofline roofline_of(const AnswerTable& kernels_by_shape, Peaks peaks);
LineChart memory_chart(const MemoryUse& memory, int64_t origin_ns);

}  // namespace npuprof::inline app
