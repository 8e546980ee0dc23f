// Every thread of the program starts here, so that one which cannot start costs only speed.
//
// oneTBB aborts the process if the system refuses it a worker. It therefore gets no workers. A
// ThreadPool starts ordinary threads instead, which enter its arena and run tasks while they wait.
#pragma once

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>

namespace npuprof::inline base {

// Call it first in main. From then on, a parallel loop outside ThreadPool::run is serial.
void configure_threads();

// The result is not joinable if the system refused the thread, or if its stack would take address
// space that the data may need.
std::thread try_start_thread(std::function<void()> work);

class ThreadPool {
 public:
  // `threads` includes one caller of `run`. At most `callers` threads may be in `run` at once.
  explicit ThreadPool(int threads, int callers = 1);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Calls `work` on this thread, and shares its parallel loops with the pool's threads. Those start
  // with the first call, so any thread that was started before has priority under a limit.
  template <class Work>
  auto run(const Work& work) {
    std::call_once(started_, [this] { first_helper_ = start_helpers(helpers_); });
    // With isolation, a short request never takes up a task of another caller's long one.
    return arena_.execute(
        [&] { return has_many_callers_ ? tbb::this_task_arena::isolate(work) : work(); });
  }

 private:
  std::thread start_helpers(int count);

  const int helpers_;
  const bool has_many_callers_;
  tbb::task_arena arena_;
  // Helpers wait for this group, whose only task never runs. Dropping the task ends their wait.
  tbb::task_group lifetime_;
  tbb::task_handle unfinished_task_;
  std::atomic<bool> is_ending_ = false;
  std::once_flag started_;
  std::thread first_helper_;
};

// Into how many parts, from 1 to `most`, to cut a job whose parts cost some work to join again.
// With few threads it is 1, since other jobs that run beside it keep them busy.
size_t parts_worth_making(size_t most);

}  // namespace npuprof::inline base
