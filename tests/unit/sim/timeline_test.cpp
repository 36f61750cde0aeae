#include "sim/machine/timeline.hpp"

#include <gtest/gtest.h>

#include <random>

namespace vnpu::sim {
namespace {

struct Tenant {
  Account account;
  EventTimes events{{1, 0}, {2, 0}};
  Signals signals;
  Stream first{.account = &account, .events = &events, .signals = &signals};
  Stream second{.account = &account, .events = &events, .signals = &signals};
};

Task kernel_at(std::int64_t time, std::int64_t duration, std::uint32_t count = 1) {
  return {.submitted_ns = time, .duration_ns = duration * count, .kernels = count};
}
Task task_at(std::int64_t time, Task::Kind kind, std::uint32_t id) {
  return {.submitted_ns = time, .kind = kind, .id = id};
}
Task mark_at(std::int64_t time, std::uint32_t event) { return task_at(time, Task::Kind::mark, event); }

TEST(Timeline, AnEventIsStampedWhenItsStreamReachesIt) {
  Timelines chip;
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

TEST(Timeline, AKernelQueuesBehindARunningOneAndAGraphTakesTurnsKernelByKernel) {
  Timelines chip;
  Tenant long_kernels;
  Tenant short_kernels;
  chip.submit(long_kernels.first, kernel_at(0, 20'000, 100));
  chip.submit(short_kernels.first, kernel_at(5000, 1000, 2));
  chip.submit(short_kernels.first, mark_at(5000, 1));
  chip.advance(50'000);
  EXPECT_EQ(short_kernels.events.at(1), 42'000);
  EXPECT_EQ(short_kernels.account.busy_ns, 2000);
  EXPECT_EQ(long_kernels.account.busy_ns, 48'000);

  chip.submit(short_kernels.first, kernel_at(50'000, 1000));
  chip.of(0).remove(long_kernels.first);
  chip.advance(51'000);
  EXPECT_EQ(short_kernels.account.kernels, 3U);
}

TEST(Timeline, WithOverlapTwoCopiesOfAJobGetSixTenthsEachAndOneAloneGainsNothing) {
  Timelines chip;
  chip.set_overlap_gain(Timelines::published_overlap_gain);
  Tenant one;
  Tenant other;
  chip.submit(one.first, kernel_at(0, 60'000, 10'000));
  chip.submit(one.second, kernel_at(0, 60'000, 10'000));
  chip.advance(6'000'000);
  EXPECT_EQ(one.account.busy_ns, 6'000'000);

  chip.of(0).remove(one.second);
  chip.submit(other.first, kernel_at(6'000'000, 60'000, 10'000));
  chip.advance(106'000'000);
  EXPECT_NEAR(one.account.busy_ns - 6e6, 60e6, 60'000);
  EXPECT_NEAR(other.account.busy_ns, 60e6, 60'000);
}

TEST(Timeline, ARankWaitsForItsPeerOnAnotherChipAndLeavesItsOwnToNeighbours) {
  Timelines chips;
  Tenant job;
  Tenant neighbour;
  job.second.device = 1;
  for (const Task& task : {task_at(0, Task::Kind::wait, 7), kernel_at(0, 1000), mark_at(0, 1)})
    chips.submit(job.first, task);
  chips.submit(neighbour.first, kernel_at(0, 3000));
  chips.submit(job.second, kernel_at(0, 5000));
  chips.submit(job.second, task_at(0, Task::Kind::post, 7));
  chips.advance(9000);
  EXPECT_EQ(job.events.at(1), 6000);
  EXPECT_EQ(neighbour.account.last_busy_ns, 3000);
  EXPECT_EQ(chips.of(0).busy_ns(), 4000);
}

TEST(Timeline, AllSubmittedWorkIsDoneOnceAndTheChipIsNeverIdleWithWork) {
  std::mt19937 random(8);
  Timelines chip;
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
