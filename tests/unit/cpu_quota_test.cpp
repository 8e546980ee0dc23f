#include "base/cpu_quota.h"

#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <string>

#include "tests/support/temporary_folder.h"

namespace npuprof {
namespace {

std::optional<int> quota_with(const std::map<std::string, std::string>& files) {
  const TemporaryFolder root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    std::ofstream(root.path() / name) << text << '\n';
  }
  return cpu_quota_cores(root.path());
}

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

}  // namespace
}  // namespace npuprof
