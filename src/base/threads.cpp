#include "base/threads.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <tbb/global_control.h>

#include <algorithm>
#include <new>
#include <system_error>

#include "base/control_group.h"

namespace npuprof::inline base {
namespace {

// oneTBB assumes this size when it decides how deeply a waiting thread may nest tasks.
constexpr size_t kStackBytes = size_t{4} << 20;
// glibc reserves this much address space for each of malloc's arenas.
constexpr size_t kMallocArenaBytes = size_t{64} << 20;
// Each arena keeps what was freed in it. With one for each of 192 threads, that adds 30 MiB.
constexpr rlim_t kMaxMallocArenas = 8;
// Under a limit on memory, stacks and malloc's arenas may each take one part in this many.
constexpr size_t kPartsOfLimit = 8;

std::atomic<size_t> running_threads = 0;

}  // namespace

void configure_threads() {
  static const tbb::global_control no_workers(tbb::global_control::max_allowed_parallelism, 1);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
  const rlim_t arenas = soft_limit(RLIMIT_AS) / kPartsOfLimit / kMallocArenaBytes;
  mallopt(M_ARENA_MAX, static_cast<int>(std::clamp<rlim_t>(arenas, 1, kMaxMallocArenas)));
}

std::thread try_start_thread(std::function<void()> work) {
  const rlim_t bytes = std::min(soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA));
  try {
    if (++running_threads <= bytes / kPartsOfLimit / kStackBytes) {
      return std::thread([work = std::move(work)] {
        work();
        --running_threads;
      });
    }
  } catch (const std::system_error&) {
    // The caller goes on without the thread.
  }
  --running_threads;
  return {};
}

size_t parts_worth_making(size_t most) {
  constexpr size_t kLeastThreads = 4, kMaxParts = 32;
  const auto threads = static_cast<size_t>(tbb::this_task_arena::max_concurrency());
  return threads < kLeastThreads ? 1 : std::clamp<size_t>(most, 1, std::min(threads, kMaxParts));
}

// Every slot of the arena is reserved for threads that oneTBB did not start.
ThreadPool::ThreadPool(int threads, int callers)
    : helpers_(threads - 1),
      has_many_callers_(callers > 1),
      arena_(helpers_ + callers, static_cast<unsigned>(helpers_ + callers)),
      unfinished_task_(lifetime_.defer([] {})) {
  arena_.initialize();
}

ThreadPool::~ThreadPool() {
  is_ending_ = true;
  unfinished_task_ = {};
  if (first_helper_.joinable()) first_helper_.join();
}

// Each helper starts the next. The caller begins its work at once, and short work ends before most
// threads of a large machine have started.
std::thread ThreadPool::start_helpers(int count) {
  if (count == 0 || is_ending_) return {};
  return try_start_thread([this, count] {
    std::thread next;
    try {
      next = start_helpers(count - 1);
      arena_.execute([this] { lifetime_.wait(); });
    } catch (const std::bad_alloc&) {
      // There was no memory to join the arena, so the other threads do the work.
    }
    if (next.joinable()) next.join();
  });
}

}  // namespace npuprof::inline base
