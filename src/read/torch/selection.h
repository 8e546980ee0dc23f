#pragma once

#include "read/framework/input.h"
#include "read/torch/host_trace.h"
#include "read/torch/links.h"

namespace npuprof::torch {

// Keeps only the input's steps, in its profile and in the trace; the links are then out of date.
// Throws an InputError unless those steps are there and follow one another.
void keep_steps(const FrameworkInput& input, const Links& links, HostTrace& trace);

// Keeps the host's events in the window, from the first operator that one of the links leads to.
void keep_window(Interval window, const Links& links, HostTrace& trace);

}  // namespace npuprof::torch
