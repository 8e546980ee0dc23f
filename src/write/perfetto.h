#pragma once

#include <span>

#include "base/progress.h"
#include "model/layer.h"
#include "write/output_file.h"

namespace npuprof {

// Perfetto's native protobuf trace: one packet sequence of track events with interned names.
// Progress counts the items of the layers' sources.
void write_perfetto(std::span<const Layer> layers, OutputFile& file, Progress& progress);

}  // namespace npuprof
