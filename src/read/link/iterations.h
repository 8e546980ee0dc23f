// Builds iterations from the marks that a device passed.
//
// The graph engine marks where a model starts and ends. A training model also marks its forward
// and backward passes and the end of each iteration, of which one run of the model may hold many.
// The next iteration may begin before the last has ended. Programs mark their own steps with a
// pair of tags.
#pragma once

#include "model/profile.h"
#include "read/capture/clock.h"
#include "read/decode/device_data.h"

namespace npuprof::inline read {

void attach_iterations(const Clock& clock, const Column<RawStepMark>& marks, Device& device);

}  // namespace npuprof::inline read
