#pragma once

#include <functional>

#include "model/table.h"
#include "torch/run.h"
#include "write/output_file.h"

namespace npuprof::torch {

Table kernel_details_table(const Run& run);
Table operator_details_table(const Run& run);

// The steps for the text files: the program's, or else one for the whole recording.
std::vector<Step> steps_or_whole(const Run& run);

enum class Processor : uint8_t { kCpu, kNpu };
// Writes a line for each call stack: its frames from the outside in, and the microseconds that its
// operators took by themselves. Null if there is no such line.
std::function<void(OutputFile&)> folded_stacks(const Run& run, Processor processor);

}  // namespace npuprof::torch
