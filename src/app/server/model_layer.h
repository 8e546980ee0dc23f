// The tracks that show a trace's steps, their phases, and the model's layers.
#pragma once

#include <optional>

#include "model/layer.h"
#include "model/trace/trace.h"

namespace npuprof::inline app::server {

// It must not outlive the trace. A trace with neither steps nor layers has none.
std::optional<Layer> model_layer(const Trace& trace);

}  // namespace npuprof::inline app::server
