#include "app/answers/memory_budget.h"

#include <sys/resource.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace npuprof::inline app {

uint64_t default_budget_bytes() {
  auto bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const char* file : {"memory.max", "memory/memory.limit_in_bytes"}) {
    if (uint64_t limit = 0; std::ifstream(std::string("/sys/fs/cgroup/") + file) >> limit) {
      bytes = std::min(bytes, limit);
    }
  }
  if (rlimit own{}; getrlimit(RLIMIT_AS, &own) == 0)
    bytes = std::min<uint64_t>(bytes, own.rlim_cur);
  return bytes / 2;
}

uint64_t memory_for(const Input& input, uint64_t bytes) {
  return input.raw ? bytes * 5 / 2 : bytes * 3 / 2;
}

size_t inputs_at_once(const Input& input) {
  // A job may be running on the same machine, so this takes only half of the budget.
  const uint64_t fitting =
      default_budget_bytes() / 2 / (memory_for(input, fingerprint_of(input).bytes) + 1);
  return std::clamp<size_t>(fitting, 1,
                            static_cast<size_t>(tbb::this_task_arena::max_concurrency()));
}

}  // namespace npuprof::inline app
