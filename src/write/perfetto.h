#pragma once

#include <span>

#include "base/progress.h"
#include "model/layer.h"
#include "write/output_file.h"

namespace npuprof::inline write {

// Perfetto's native protobuf trace: one packet sequence of track events with interned names.
// Progress counts the items of the layers' sources.
void write_perfetto(std::span<const Layer> layers, OutputFile& file, Progress& progress);

// One of several recordings in a file. Each has its own tracks and arrows.
struct PerfettoPart {
  uint32_t number = 0;
  int64_t shift_ns = 0;
};
void append_perfetto(std::span<const Layer> layers, PerfettoPart part, OutputFile& file,
                     Progress& progress);

}  // namespace npuprof::inline write
