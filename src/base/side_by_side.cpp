// No exception may reach the pipeline. oneTBB would then cancel the parallel loops inside the other
// jobs, which return early without an error, and those jobs would publish incomplete results.
#include "base/side_by_side.h"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <exception>

namespace npuprof::inline base {

void run_side_by_side(size_t count, size_t at_once, const std::function<Conclusion(size_t)>& job) {
  struct Outcome {
    Conclusion conclusion;
    std::exception_ptr failure;
  };
  size_t next = 0;
  std::atomic<bool> has_failed = false;
  std::exception_ptr first_failure;
  const auto attempt = [&](const auto& step) -> std::exception_ptr {
    try {
      // A thread that waits inside one job must not begin another.
      tbb::this_task_arena::isolate(step);
      return nullptr;
    } catch (...) {
      has_failed = true;
      return std::current_exception();
    }
  };
  const auto choose = [&](tbb::flow_control& control) {
    if (next == count || has_failed) control.stop();
    return next++;
  };
  const auto work = [&](size_t index) {
    Outcome outcome;
    outcome.failure = attempt([&] { outcome.conclusion = job(index); });
    return outcome;
  };
  const auto conclude = [&](Outcome outcome) {
    if (outcome.conclusion) outcome.failure = attempt(outcome.conclusion);
    if (!first_failure) first_failure = outcome.failure;
  };
  using enum tbb::filter_mode;
  tbb::parallel_pipeline(at_once, tbb::make_filter<void, size_t>(serial_in_order, choose) &
                                      tbb::make_filter<size_t, Outcome>(parallel, work) &
                                      tbb::make_filter<Outcome, void>(serial_in_order, conclude));
  if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace npuprof::inline base
