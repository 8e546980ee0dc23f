// The steps of a run with a schedule, which are ranges named "ProfilerStep#N".
#pragma once

#include <vector>

#include "read/framework/input.h"
#include "read/framework/steps.h"
#include "read/mindspore/ranges.h"

namespace npuprof::mindspore {

std::vector<Step> scheduled_steps(const HostActivity& host);  // By start.

// Narrows the framework's ranges and the input's profile to the input's steps, if it names any,
// or the ranges to the input's window.
void keep_chosen_steps(const FrameworkInput& input, HostActivity& host);

}  // namespace npuprof::mindspore
