// How many cores and how much memory this process may use. A container or a batch job often sees
// all that its host has, while its control group allows it only a part.
#pragma once

#include <sys/resource.h>

#include <cstdint>
#include <filesystem>
#include <optional>

namespace npuprof::inline base {

// The tightest CPU quota of the process's control group and of the groups above it, in cores and
// rounded up. It reads both versions of control groups. `root` holds proc/ and the mount points.
std::optional<int> cpu_quota_cores(const std::filesystem::path& root);

// Likewise, the tightest limit on memory.
std::optional<uint64_t> memory_limit_bytes(const std::filesystem::path& root);

// What `ulimit` sets for a resource such as RLIMIT_AS, or RLIM_INFINITY.
rlim_t soft_limit(int resource);

// The cores of the affinity mask, or the quota if that is less.
int usable_cores();

}  // namespace npuprof::inline base
