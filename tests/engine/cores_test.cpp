#include "engine/model/cores.h"

#include <gtest/gtest.h>

#include <fstream>
#include <map>

namespace glyphd {
namespace {

std::optional<std::size_t> QuotaWith(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = testing::TempDir() + "cgroups-" + std::to_string(getpid());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const auto cores = CoresByQuota(root);
  std::filesystem::remove_all(root);
  return cores;
}

TEST(Cores, AreTheLeastQuotaOfTheGroupAndThoseAboveItRoundedUp) {
  EXPECT_EQ(QuotaWith({{"proc/self/cgroup", "0::/pods/one/app"},
                       {"sys/fs/cgroup/pods/one/app/cpu.max", "max 100000"},
                       {"sys/fs/cgroup/pods/one/cpu.max", "250000 100000"},
                       {"sys/fs/cgroup/pods/cpu.max", "800000 100000"}}),
            3);
}

TEST(Cores, AreFoundInAContainerUnderTheFirstVersionOfCgroups) {
  EXPECT_EQ(QuotaWith({{"proc/self/cgroup", "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc"},
                       {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000"},
                       {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000"}}),
            1);
}

TEST(Cores, HaveNoLimitWithoutAQuota) {
  EXPECT_EQ(QuotaWith({{"proc/self/cgroup", "1:cpu:/"},
                       {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
                       {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}),
            std::nullopt);
  EXPECT_EQ(QuotaWith({}), std::nullopt);
}

}  // namespace
}  // namespace glyphd
