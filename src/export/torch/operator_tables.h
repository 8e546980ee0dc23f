#pragma once

#include <functional>

#include "model/table.h"
#include "read/torch/recorded.h"
#include "write/output_file.h"

namespace npuprof::torch {

Table kernel_details_table(const Recorded& recorded);
Table operator_details_table(const Recorded& recorded);

// The steps for the text files: the program's, or else one for the whole recording.
std::vector<Step> steps_or_whole(const Recorded& recorded);

enum class Processor : uint8_t { kCpu, kNpu };
// Writes a line for each call stack: its frames from the outside in, and the microseconds that its
// operators took by themselves. Null if there is no such line.
std::function<void(OutputFile&)> folded_stacks(const Recorded& recorded, Processor processor);

}  // namespace npuprof::torch
