// How many cores this process may use. A container often sees every core of its host, while its
// control group allows it the time of only a few.
#pragma once

#include <filesystem>
#include <optional>

namespace npuprof::inline base {

// The tightest CPU quota of the process's control group and of the groups above it, in cores and
// rounded up. It reads both versions of control groups. `root` holds proc/ and the mount points.
std::optional<int> cpu_quota_cores(const std::filesystem::path& root);

// The cores of the affinity mask, or the quota if that is less.
int usable_cores();

}  // namespace npuprof::inline base
