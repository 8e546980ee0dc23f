#include "base/control_group.h"

#include <tbb/info.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

#include "base/split.h"

namespace npuprof::inline base {
namespace {

namespace fs = std::filesystem;

bool lists(std::string_view controllers, std::string_view wanted) {
  return std::ranges::count(split(controllers, ','), wanted) > 0;
}

// The paths of the process's groups, each from the top of its hierarchy.
struct OwnGroups {
  std::string version_1, version_2;
};

// A line is "NUMBER:CONTROLLERS:PATH", and version 2 names no controllers.
OwnGroups read_own_groups(const fs::path& root, std::string_view controller) {
  OwnGroups groups;
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    std::string_view rest = line;
    take_until(rest, ':');
    const std::string_view controllers = take_until(rest, ':');
    if (controllers.empty()) groups.version_2 = rest;
    if (lists(controllers, controller)) groups.version_1 = rest;
  }
  return groups;
}

// mountinfo writes a space or a backslash as a backslash and three octal digits.
fs::path unescape(std::string_view field) {
  std::string path;
  while (!field.empty()) {
    const bool is_escape = field.size() >= 4 && field[0] == '\\';
    path += is_escape
                ? static_cast<char>((field[1] - '0') * 64 + (field[2] - '0') * 8 + (field[3] - '0'))
                : field[0];
    field.remove_prefix(is_escape ? 4 : 1);
  }
  return path;
}

// Without a quota, version 1 has -1 and version 2 has "max".
int64_t quota_of_group(const fs::path& group, bool is_version_2) {
  int64_t quota_us = 0, period_us = 0;
  if (is_version_2) {
    std::ifstream(group / "cpu.max") >> quota_us >> period_us;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota_us;
    std::ifstream(group / "cpu.cfs_period_us") >> period_us;
  }
  return quota_us > 0 && period_us > 0 ? (quota_us - 1) / period_us + 1 : INT_MAX;
}

// Without a limit, version 1 has a huge number and version 2 has "max".
int64_t memory_of_group(const fs::path& group, bool is_version_2) {
  int64_t bytes = 0;
  std::ifstream(group / (is_version_2 ? "memory.max" : "memory.limit_in_bytes")) >> bytes;
  return bytes > 0 ? bytes : INT64_MAX;
}

// The least that `limit_of` gives for the process's group and the groups above it.
int64_t tightest_limit(const fs::path& root, std::string_view controller,
                       int64_t (*limit_of)(const fs::path&, bool is_version_2)) {
  const OwnGroups groups = read_own_groups(root, controller);
  int64_t limit = INT64_MAX;
  std::ifstream mounts(root / "proc/self/mountinfo");
  // A line is "ID PARENT DEVICE ROOT MOUNT_POINT OPTIONS... - TYPE SOURCE OPTIONS".
  for (std::string line; std::getline(mounts, line);) {
    const bool is_version_2 = line.find(" - cgroup2 ") != std::string::npos;
    if (!is_version_2 && line.find(" - cgroup ") == std::string::npos) continue;
    const std::vector<std::string_view> fields = split(line, ' ');
    if (fields.size() < 8 || !(is_version_2 || lists(fields.back(), controller))) continue;
    // A container's mount starts at the container's own group, not at the top of the hierarchy.
    const fs::path below_mount = fs::path(is_version_2 ? groups.version_2 : groups.version_1)
                                     .lexically_relative(unescape(fields[3]));
    if (below_mount.empty() || *below_mount.begin() == "..") continue;
    fs::path group = root / unescape(fields[4]).relative_path();
    limit = std::min(limit, limit_of(group, is_version_2));
    for (const fs::path& name : below_mount) {
      if (name != ".") limit = std::min(limit, limit_of(group /= name, is_version_2));
    }
  }
  return limit;
}

}  // namespace

std::optional<int> cpu_quota_cores(const fs::path& root) {
  const int64_t cores = tightest_limit(root, "cpu", quota_of_group);
  return cores < INT_MAX ? std::optional(static_cast<int>(cores)) : std::nullopt;
}

std::optional<uint64_t> memory_limit_bytes(const fs::path& root) {
  const int64_t bytes = tightest_limit(root, "memory", memory_of_group);
  return bytes < INT64_MAX ? std::optional(static_cast<uint64_t>(bytes)) : std::nullopt;
}

rlim_t soft_limit(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

int usable_cores() {
  return std::min(tbb::info::default_concurrency(), cpu_quota_cores("/").value_or(INT_MAX));
}

}  // namespace npuprof::inline base
