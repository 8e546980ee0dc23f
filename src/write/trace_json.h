#pragma once

#include <span>

#include "base/progress.h"
#include "model/layer.h"
#include "write/output_file.h"

namespace npuprof::inline write {

// Chrome's trace event format: a bare list, with times as strings of microseconds.
// Progress counts the items of the layers' sources.
void write_trace_json(std::span<const Layer> layers, OutputFile& file, Progress& progress);
void write_gzipped_trace_json(std::span<const Layer> layers, OutputFile& file, Progress& progress);
// With a line for each member.
void write_indented_trace_json(std::span<const Layer> layers, OutputFile& file, Progress& progress);

}  // namespace npuprof::inline write
