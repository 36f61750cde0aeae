#include "sim/machine/timeline.hpp"

#include <gtest/gtest.h>

#include <random>

namespace vnpu::sim {
namespace {

struct Tenant {
  Account account;
  EventTimes events{{1, 0}, {2, 0}};
  Stream first{.account = &account, .events = &events};
  Stream second{.account = &account, .events = &events};
};

Task kernel_at(std::int64_t time, std::int64_t duration) { return {time, duration, 0, 0, 1}; }
Task mark_at(std::int64_t time, std::uint32_t event) { return {time, 0, 0, event, 0}; }

TEST(Timeline, AnEventIsStampedWhenItsStreamReachesIt) {
  Timeline chip;
  Tenant tenant;
  for (const Task& task : {mark_at(1000, 1), kernel_at(1010, 500), kernel_at(1020, 300), mark_at(1030, 2)}) {
    chip.submit(tenant.first, task);
  }
  chip.advance(1600);
  EXPECT_EQ(tenant.first.completed, 2U);
  EXPECT_EQ(tenant.first.work_until(4), 210);
  chip.advance(9000);
  EXPECT_EQ(tenant.events, (EventTimes{{1, 1000}, {2, 1810}}));
  EXPECT_EQ(tenant.account.busy_ns, 800);
}

TEST(Timeline, ContainersShareEquallyWhateverTheirStreamsAndKernels) {
  Timeline chip;
  Tenant greedy;
  Tenant modest;
  chip.submit(greedy.first, kernel_at(0, 1'000'000));
  chip.submit(greedy.second, kernel_at(0, 1'000'000));
  for (int i = 0; i < 100; ++i) chip.submit(modest.first, kernel_at(0, 50));
  chip.advance(8000);
  EXPECT_NEAR(greedy.account.busy_ns, 4000, 1);
  EXPECT_EQ(modest.account.kernels, 80U);
  chip.remove(modest.first);
  chip.advance(9000);
  EXPECT_NEAR(greedy.account.busy_ns, 5000, 1);
}

TEST(Timeline, AllSubmittedWorkIsDoneOnceAndTheChipIsNeverIdleWithWork) {
  std::mt19937 random(8);
  Timeline chip;
  Tenant tenants[3];
  double submitted[3] = {};
  std::int64_t now = 4'000'000'000'000'000;  // After weeks of uptime, where doubles are coarse.
  std::int64_t idle_from = 0;
  for (int i = 0; i < 3000; ++i) {
    const std::size_t who = random() % 3;
    const auto duration = static_cast<std::int64_t>(random() % 100'000);
    now += static_cast<std::int64_t>(random() % 110'000);
    chip.submit(random() % 2 == 0 ? tenants[who].first : tenants[who].second, kernel_at(now, duration));
    submitted[who] += static_cast<double>(duration);
    idle_from = std::max(idle_from, now) + duration;
  }
  chip.advance(idle_from + 1000);
  for (std::size_t who = 0; who < 3; ++who) EXPECT_NEAR(tenants[who].account.busy_ns, submitted[who], 1000);
  EXPECT_EQ(tenants[0].account.kernels + tenants[1].account.kernels + tenants[2].account.kernels, 3000U);
}

}  // namespace
}  // namespace vnpu::sim
