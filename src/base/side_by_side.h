// Runs large, independent jobs, such as the ranks of a run, a few at a time.
#pragma once

#include <cstddef>
#include <functional>

namespace npuprof::inline base {

// What is left of a job once its parallel work is done, such as printing its result. It may be
// null.
using Conclusion = std::function<void()>;

// Does jobs 0 to `count` - 1, up to `at_once` of them side by side, and runs their conclusions one
// at a time in that order. After an exception no further job begins. Those under way are finished
// and concluded, and then the first exception is thrown.
void run_side_by_side(size_t count, size_t at_once, const std::function<Conclusion(size_t)>& job);

}  // namespace npuprof::inline base
