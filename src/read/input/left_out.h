// Finds the inputs that would pass for ranks, and are none.
#pragma once

#include <vector>

#include "read/input/inputs.h"

namespace npuprof::inline read {

// Moves to `left_out` each second form of one recording, and each process without a device that
// lies among ranks. Of a recording's forms, the one with the most data stays.
void leave_out_extras(std::vector<Input>& inputs, std::vector<LeftOut>& left_out);

}  // namespace npuprof::inline read
