// Narrows a finished trace, as model/selection.h narrows raw data. Work that starts in the
// window stays, whole. So do the host's events that overlap the window or that led to such work.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "model/trace/trace.h"

namespace npuprof::inline model {

// Both ends of a range are included. Steps keep their numbers, also if they were inferred. Throws
// an InputError with the cause unless the chosen steps are there and follow one another.
void keep_steps(std::span<const std::pair<uint32_t, uint32_t>> ranges, Trace& trace);

// Throws an InputError with the cause if the trace has no times.
void keep_window(Interval window, Trace& trace);

// Returns the interval that spans the traces' windows, or nothing if they were not narrowed.
std::optional<Interval> common_window(std::span<const Trace> traces);

}  // namespace npuprof::inline model
