#include "app/answers/memory_budget.h"

#include <sys/resource.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "base/control_group.h"

namespace npuprof::inline app {

uint64_t default_budget_bytes() {
  const auto machine = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const uint64_t least = std::min<uint64_t>({machine, memory_limit_bytes("/").value_or(machine),
                                             soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA)});
  return least / 2;
}

uint64_t memory_for(const Input& input, uint64_t bytes) {
  return input.raw ? bytes * 5 / 2 : bytes * 3 / 2;
}

size_t inputs_at_once(std::span<const Input* const> inputs) {
  // An export has up to this many files open, and needs this much memory whatever its input.
  constexpr rlim_t kFilesOfAnInput = 128;
  constexpr uint64_t kLeastBytes = 100 << 20;
  const size_t threads =
      std::min(inputs.size(), static_cast<size_t>(tbb::this_task_arena::max_concurrency()));
  if (threads <= 1) return 1;
  std::vector<uint64_t> needs(inputs.size());
  tbb::parallel_for(size_t{0}, inputs.size(), [&](size_t index) {
    needs[index] = memory_for(*inputs[index], fingerprint_of(*inputs[index]).bytes);
  });
  // A job may be running on the same machine, so this takes only half of the budget.
  const uint64_t fitting =
      default_budget_bytes() / 2 / std::max(kLeastBytes, std::ranges::max(needs));
  return std::clamp<size_t>(
      std::min<uint64_t>(fitting, soft_limit(RLIMIT_NOFILE) / kFilesOfAnInput), 1, threads);
}

}  // namespace npuprof::inline app
