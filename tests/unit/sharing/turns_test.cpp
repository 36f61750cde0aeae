#include <fcntl.h>

#include "core/sharing/chip_time.hpp"
#include "core/sharing/slots.hpp"
#include "tests/unit/sharing/support.hpp"

namespace vnpu::model {
namespace {

using testing::ElementsAre;
using testing::Gt;

using Turns = NeedsPrivateHost;

TEST_F(Turns, AWeightCountsOnceHoweverManyProcessesUseIt) {
  for (const Nanos kernel : {50 * microsecond, 2 * millisecond}) {
    VirtualHost host;
    VirtualContainer& crowd = host.create(equal_weight);
    for (int process = 0; process < 4; ++process) host.start(crowd, busy_with_kernels(kernel));
    host.run(equal_weight, busy_with_kernels(millisecond));
    EXPECT_THAT(settled_shares(host), ElementsAre(about(50), about(50))) << kernel;
  }
}

TEST_F(Turns, ACapBoundsAWeightOrPriorityAndNeighboursGetTheRest) {
  for (const Terms& capped : {Terms{.weight = 900, .cap = 20}, {100, Priority::high, 20}, {.cap = 20}}) {
    VirtualHost host;
    host.run(capped, busy_with_kernels(100 * microsecond));
    host.run({.weight = 300}, busy_with_kernels(millisecond));
    host.run(equal_weight, busy_with_graphs(50 * microsecond, 100));
    EXPECT_THAT(settled_shares(host), ElementsAre(about(20), testing::DoubleNear(60, 3), about(20)));
  }
}

TEST_F(Turns, ALargeCapIsReachedBesideLongKernels) {
  VirtualHost host;
  host.run({.cap = 80}, busy_with_kernels(50 * microsecond));
  host.run({.cap = 20}, busy_with_kernels(20 * millisecond));
  EXPECT_THAT(settled_shares(host), ElementsAre(about(80), about(20)));
}

TEST_F(Turns, ProgramsThatLeaveGapsRunSideBySide) {
  VirtualHost host;
  for (int index = 0; index < 2; ++index)
    host.run(equal_weight, bound_by_host(50 * microsecond, 150 * microsecond));
  EXPECT_THAT(settled_shares(host), ElementsAre(Gt(30), Gt(30)));
}

TEST_F(Turns, WeightsAlsoHoldBetweenProgramsThatWaitForEveryKernel) {
  VirtualHost host;
  const Step step{.kernel = 200 * microsecond, .kernels = 1, .as_graph = false, .pause = 120 * microsecond};
  host.run({.weight = 300}, stepping(step));
  host.run(equal_weight, stepping(step));
  // Alone, such a program keeps the chip 55% busy, so the heavier one cannot use all of its share.
  EXPECT_THAT(settled_shares(host), ElementsAre(Gt(48), about(25)));
}

TEST_F(Turns, ShortKernelsFillTheGapsOfANeighbour) {
  VirtualHost host;
  host.run(equal_weight, bound_by_host(50 * microsecond, 150 * microsecond));
  host.run(equal_weight, busy_with_kernels(50 * microsecond));
  EXPECT_THAT(settled_shares(host), ElementsAre(Gt(30), Gt(62)));
}

TEST_F(Turns, LongKernelsAndAProgramWithGapsEachKeepHalfTheTime) {
  for (const Program& program :
       {bound_by_host(50 * microsecond, 150 * microsecond),
        stepping({.kernel = 50 * microsecond, .kernels = 1, .as_graph = false, .pause = 70 * microsecond})}) {
    VirtualHost host;
    host.run(equal_weight, program);
    host.run(equal_weight, busy_with_kernels(20 * millisecond));
    // Alone, the first program keeps the chip busy for a third of the time.
    EXPECT_THAT(settled_shares(host), ElementsAre(Gt(14), Gt(47)));
  }
}

TEST_F(Turns, WeightsHoldForAProgramWhoseWaitsAreUnseen) {
  for (const bool as_graph : {false, true}) {
    VirtualHost host;
    host.run({.weight = 300}, [=](Process& process) {
      process.hides_its_waits = true;
      stepping({.as_graph = as_graph})(process);
    });
    host.run(equal_weight, busy_with_kernels(millisecond));
    EXPECT_THAT(settled_shares(host), ElementsAre(testing::DoubleNear(75, 3), about(25))) << as_graph;
  }
}

TEST_F(Turns, SharesFollowWhenAProgramsKernelsChange) {
  VirtualHost host;
  Nanos kernel = 50 * microsecond;
  host.run(equal_weight, [&](Process& process) {
    while (true) process.launch(kernel);
  });
  host.run(equal_weight, busy_with_kernels(5 * millisecond));
  for (const Nanos next : {500 * microsecond, 10 * millisecond, 20 * microsecond}) {
    host.pass(200 * millisecond);
    kernel = next;
    EXPECT_THAT(settled_shares(host), ElementsAre(about(50), about(50))) << next;
  }
}

TEST_F(Turns, AGraphThatVariesIsNotHeldUpByLongKernels) {
  VirtualHost host;
  host.run(equal_weight, [](Process& process) {
    Graph graph(1);
    while (true) {
      graph[0].kernels = 200 + static_cast<std::uint32_t>(process.random()() % 800);
      graph[0].duration_ns = 20 * microsecond * graph[0].kernels;
      process.replay(graph);
      process.synchronise();
    }
  });
  host.run(equal_weight, busy_with_kernels(20 * millisecond));
  EXPECT_THAT(settled_shares(host, 4 * second), ElementsAre(about(50), about(50)));
}

TEST_F(Turns, TwoJobsWithRanksOnTheSameTwoChipsBothAdvance) {
  for (const bool as_graph : {false, true}) {
    VirtualHost host;
    for (const int first_chip : {0, 1}) {
      VirtualContainer& job = host.create({.weight = 100, .chips = 2});
      for (const std::uint32_t rank : {0, 1}) {
        host.start(job,
                   stepping({.as_graph = as_graph,
                             .rank = rank,
                             .ranks = 2,
                             .job = static_cast<std::uint32_t>(first_chip)}),
                   static_cast<int>(rank) ^ first_chip);
        host.pass(3 * millisecond);
      }
    }
    // Each share is the sum over two chips.
    EXPECT_THAT(settled_shares(host), ElementsAre(Gt(65), Gt(65))) << as_graph;
  }
}

TEST_F(Turns, ARankThatWaitedForItsPeerDoesNotCrawlBetweenANeighboursKernels) {
  for (const Nanos kernel : {millisecond, 20 * millisecond}) {
    for (const bool has_one_container : {true, false}) {
      VirtualHost host;
      host.run(equal_weight, busy_with_kernels(kernel));
      std::vector<double> times;
      VirtualContainer& first = host.create({.cap = 25, .chips = 2});
      host.start(first, stepping({.ranks = 2}, &times));
      host.pass(100 * millisecond);
      host.start(has_one_container ? first : host.create({.cap = 25, .chips = 2}),
                 stepping({.rank = 1, .ranks = 2}), 1);
      host.pass(2 * second);
      times.clear();
      EXPECT_GT(host.shares_over(3 * second).front(), 70) << kernel << has_one_container;
      // A rank cannot see a peer in another container wait for a long kernel, and pays for part of that wait.
      const bool sees_the_wait = has_one_container || kernel == millisecond;
      EXPECT_GE(times.size(), 3000 / (sees_the_wait ? 92 : 125)) << kernel << has_one_container;
    }
  }
}

TEST_F(Turns, ALongKernelThatSlipsIntoAPauseIsMadeUpFor) {
  VirtualHost host;
  host.run({.weight = 900}, [](Process& process) {
    while (true) {
      for (int kernel = 0; kernel < 8000; ++kernel) process.launch(50 * microsecond);
      process.synchronise();
      process.work_on_host(3 * millisecond);
    }
  });
  host.run(equal_weight, busy_with_kernels(20 * millisecond));
  EXPECT_NEAR(settled_shares(host, 6 * second).back(), 10, 0.5);
}

TEST_F(Turns, IdleTimeEarnsNoCredit) {
  VirtualHost host;
  host.run(equal_weight, busy_with_kernels(millisecond));
  VirtualContainer& late = host.create(equal_weight);
  host.pass(2 * second);
  host.start(late, busy_with_kernels(millisecond));
  EXPECT_THAT(host.shares_over(100 * millisecond), ElementsAre(Gt(40), Gt(40)));
}

TEST_F(Turns, EachPriorityTakesWhatTheHigherOnesLeaveAndNoneStarves) {
  VirtualHost host;
  const VirtualContainer& high = host.run(high_priority, busy_with_kernels(100 * microsecond));
  const VirtualContainer& normal = host.run(equal_weight, busy_with_kernels(100 * microsecond));
  host.run(low_priority, busy_with_kernels(20 * millisecond));
  EXPECT_THAT(settled_shares(host, 4 * second), ElementsAre(Gt(94), Gt(1.4), Gt(1.4)));
  host.kill(high);
  EXPECT_THAT(settled_shares(host, 4 * second), ElementsAre(0, Gt(94), Gt(1.4)));
  host.kill(normal);
  EXPECT_THAT(settled_shares(host), ElementsAre(0, 0, Gt(99)));
}

TEST_F(Turns, RunningProcessesFollowANewWeightAndPriority) {
  VirtualHost host;
  const VirtualContainer& changed = host.run(equal_weight, busy_with_kernels(millisecond));
  host.run(equal_weight, busy_with_kernels(50 * microsecond));
  host.pass(second);
  update_slots({.id = changed.lease_id, .devices = {{.weight = 400}}});
  EXPECT_THAT(host.shares_over(second), ElementsAre(about(80), about(20)));
  update_slots({.id = changed.lease_id, .devices = {{.weight = 400, .priority = Priority::low}}});
  EXPECT_THAT(host.shares_over(second), ElementsAre(about(2), about(98)));
}

TEST_F(Turns, TheHostReadsEachContainersUseWithoutItsWaits) {
  VirtualHost host;
  const VirtualContainer& first = host.run({.weight = 300}, busy_with_kernels(50 * microsecond));
  const VirtualContainer& second_one = host.run(equal_weight, busy_with_kernels(20 * millisecond));
  host.pass(4200 * millisecond);
  for (const auto& [container, percent] : {std::pair(&first, 75), std::pair(&second_one, 25)}) {
    const UniqueFd page(::open(slot_link(0, container->lease_id).c_str(), O_RDONLY));
    const ChipTime time = read_chip_time_from(page.get(), host.machine().now).value_or(ChipTime{});
    EXPECT_NEAR(time.used_seconds, container->account.busy_ns / 1e9, 0.04);
    EXPECT_NEAR(time.waited_seconds, 4.2 - time.used_seconds, 0.2);
    EXPECT_THAT(time.recent_percent, about(percent));
  }
}

}  // namespace
}  // namespace vnpu::model
