#include "base/control_group.h"

#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <string>

#include "tests/support/temporary_folder.h"

namespace npuprof {
namespace {

using Files = std::map<std::string, std::string>;

auto read_with(auto read, const Files& files) {
  const TemporaryFolder root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    std::ofstream(root.path() / name) << text << '\n';
  }
  return read(root.path());
}

std::optional<int> quota_with(const Files& files) { return read_with(cpu_quota_cores, files); }

constexpr const char* kVersion2 = "30 20 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw";

TEST(CpuQuota, TheTightestOfNestedGroupsCountsAndIsRoundedUp) {
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/pod/box/job"},
                        {"proc/self/mountinfo", kVersion2},
                        {"cg/pod/cpu.max", "250000 100000"},
                        {"cg/pod/box/cpu.max", "max 100000"},
                        {"cg/pod/box/job/cpu.max", "400000 50000"},
                        {"cg/other/cpu.max", "100000 100000"}}),
            3);
}

TEST(CpuQuota, AContainerWithItsOwnNamespaceHasItsQuotaAtTheTop) {
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/"},
                        {"proc/self/mountinfo", kVersion2},
                        {"cg/cpu.max", "20000 100000"}}),
            1);
}

TEST(CpuQuota, AVersion1MountMayStartAtTheContainersGroup) {
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "4:cpu,cpuacct:/pod/a b:c/job\n3:cpuset:/x\n0::/"},
                        {"proc/self/mountinfo",
                         "31 20 0:27 / /cg/cpuset ro - cgroup cgroup rw,cpuset\n"
                         "32 20 0:28 /pod/a\\040b:c /cg/cpu ro - cgroup cgroup rw,cpu,cpuacct"},
                        {"cg/cpuset/cpu.cfs_quota_us", "100000"},
                        {"cg/cpuset/cpu.cfs_period_us", "100000"},
                        {"cg/cpu/cpu.cfs_quota_us", "-1"},
                        {"cg/cpu/cpu.cfs_period_us", "100000"},
                        {"cg/cpu/job/cpu.cfs_quota_us", "2400000"},
                        {"cg/cpu/job/cpu.cfs_period_us", "100000"}}),
            24);
}

TEST(CpuQuota, WhatIsAbsentDamagedOrOfAnotherGroupSetsNoQuota) {
  EXPECT_EQ(quota_with({}), std::nullopt);
  for (const char* text : {"max 100000", "", "100000 0", "100000"}) {
    EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/"},
                          {"proc/self/mountinfo", kVersion2},
                          {"cg/cpu.max", text}}),
              std::nullopt);
  }
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/../outside"},
                        {"proc/self/mountinfo", kVersion2},
                        {"cg/cpu.max", "100000 100000"}}),
            std::nullopt);
}

TEST(MemoryLimit, ABatchJobsGroupBelowTheTopCounts) {
  EXPECT_EQ(read_with(memory_limit_bytes, {{"proc/self/cgroup", "0::/slurm/job/step"},
                                           {"proc/self/mountinfo", kVersion2},
                                           {"cg/slurm/job/memory.max", "8589934592"},
                                           {"cg/slurm/job/step/memory.max", "max"}}),
            uint64_t{8} << 30);
  EXPECT_EQ(read_with(memory_limit_bytes,
                      {{"proc/self/cgroup", "5:memory:/job\n4:cpu:/other"},
                       {"proc/self/mountinfo", "31 20 0:27 / /cg ro - cgroup cgroup rw,memory"},
                       {"cg/memory.limit_in_bytes", "9223372036854771712"},
                       {"cg/job/memory.limit_in_bytes", "1073741824"}}),
            uint64_t{1} << 30);
  EXPECT_EQ(read_with(memory_limit_bytes, {}), std::nullopt);
}

}  // namespace
}  // namespace npuprof
