#include <gmock/gmock.h>

#include <filesystem>
#include <random>
#include <thread>
#include <tuple>

#include "abi/cann.hpp"
#include "abi/container_layout.hpp"
#include "libvnpu/compute/budget.hpp"
#include "tests/unit/libvnpu/fake/fake_stack.hpp"
#include "tests/unit/libvnpu/fake/launch_functions.hpp"
#include "tests/unit/libvnpu/support/container.hpp"

namespace vnpu::test {
namespace {

using limiter::microsecond;
using limiter::millisecond;
using limiter::Nanos;
using limiter::second;

std::array<fake::Stream, 200> streams;

int launch_kernel(Nanos duration, fake::Stream* stream = streams.data()) {
  fake::prepare_launch(stream, duration);
  return cann::aclrtLaunchKernelImpl(nullptr, 1, nullptr, 0, stream);
}

int replay_graph(Nanos duration) {
  fake::prepare_launch(streams.data(), duration);
  return cann::rtModelExecute(nullptr, streams.data(), 0);
}

int synchronise() {
  limiter::sleep_until(fake::state().idle_at[0]);
  return 0;
}

int spend_on_host(Nanos time) {
  fake::state().now += time;
  return 0;
}

// The percentage of the chip's time that repeating `step` takes, in virtual time.
template <typename Step>
double share_of(Step step, Nanos period = 10 * second) {
  synchronise();
  const Nanos start = limiter::now();
  const Nanos busy_before = fake::state().busy_time[0];
  for (int index = 0; std::max(limiter::now(), fake::state().idle_at[0]) < start + period; ++index)
    step(index);
  synchronise();
  return 100.0 * static_cast<double>(fake::state().busy_time[0] - busy_before) /
         static_cast<double>(limiter::now() - start);
}

std::minstd_rand dice(2);

struct Workload {
  const char* name;
  int (*step)(int index);
};

const std::array workloads = {
    Workload{"short_kernels", [](int) { return launch_kernel(50 * microsecond); }},
    Workload{"long_kernels", [](int) { return launch_kernel(20 * millisecond); }},
    Workload{"graphs", [](int) { return replay_graph(50 * millisecond); }},
    Workload{"graphs_among_ending_contexts",
             [](int) { return replay_graph(50 * millisecond) + cann::rtCtxDestroy(nullptr); }},
    Workload{"graphs_on_a_placeholder",
             [](int) {
               streams[0].is_placeholder = true;
               return replay_graph(20 * millisecond);
             }},
    Workload{"default_stream", [](int) { return launch_kernel(millisecond, nullptr); }},
    Workload{"four_streams",
             [](int index) { return launch_kernel(200 * microsecond, &streams.at(index % 4)); }},
    Workload{"more_streams_than_meters",
             [](int index) { return launch_kernel(200 * microsecond, &streams.at(index % streams.size())); }},
    Workload{
        "rare_giants",
        [](int index) { return launch_kernel(index % 100 == 99 ? 10 * millisecond : 20 * microsecond); }},
    Workload{"graphs_among_kernels",
             [](int index) {
               return index % 50 == 0 ? replay_graph(10 * millisecond) : launch_kernel(50 * microsecond);
             }},
    Workload{"waiting_for_each", [](int) { return launch_kernel(100 * microsecond) + synchronise(); }},
    Workload{"waiting_for_each_of_two_sizes",
             [](int index) {
               return launch_kernel(index % 2 == 0 ? 10 * microsecond : millisecond) + synchronise();
             }},
    Workload{"often_preempted",
             [](int) {
               return launch_kernel(50 * microsecond) +
                      spend_on_host(dice() % 500 == 0 ? 10 * millisecond : 0);
             }},
};

class ComputeCap : public ContainerTest {
 protected:
  void SetUp() override {
    ContainerTest::SetUp();
    if (!root.empty()) given_cap(25);
  }
  void given_cap(int percent) const {
    given_limits("device 2 0 " + std::to_string(percent) + "\ndevice 5 0 0\n");
  }
};

class CappedWorkload : public ComputeCap, public testing::WithParamInterface<Workload> {};

TEST_P(CappedWorkload, GetsItsShareOfTheChip) {
  for (const int cap : {10, 25, 50}) {
    if (is_sanitized() && cap != 10) break;
    given_cap(cap);
    std::filesystem::remove(root + container_layout::schedule_file);
    EXPECT_NEAR(Process(root).run([step = GetParam().step] { return share_of(step); }), cap, 4);
  }
}

INSTANTIATE_TEST_SUITE_P(, CappedWorkload, testing::ValuesIn(workloads),
                         [](const auto& workload) { return workload.param.name; });

template <typename... Parameters>
int launch_through(int (*function)(Parameters...), int stream_position) {
  std::tuple<Parameters...> arguments;
  auto fill = [&, position = 0](auto& argument) mutable {
    if constexpr (std::is_same_v<decltype(argument), void*&>) {
      if (position == stream_position) argument = streams.data();
    }
    ++position;
  };
  std::apply([&](auto&... each) { (fill(each), ...); }, arguments);
  fake::prepare_launch(streams.data(), 5 * millisecond);
  return std::apply(function, arguments);
}

TEST_F(ComputeCap, CoversEveryLaunchFunction) {
#define WORKLOAD_THROUGH(name, stream_position) \
  Workload{#name, [](int) { return launch_through(cann::name, stream_position); }},
  const std::array functions = {FAKE_RUNTIME_LAUNCHES(WORKLOAD_THROUGH) FAKE_ACL_LAUNCHES(WORKLOAD_THROUGH)};
  Process process(root);
  for (const Workload& function : functions) {
    EXPECT_NEAR(process.run([step = function.step] { return share_of(step, 5 * second); }), 25, 3)
        << function.name;
  }
}

TEST_F(ComputeCap, CoversTheLaunchesOfTheGeneralControlAndNothingElseOfIt) {
  Process process(root);
  const auto share_through = [&](std::uint32_t type, std::uint32_t count, std::size_t stream_at) {
    return process.run([=] {
      std::array<std::uintptr_t, 4> arguments{8, 8, 8, 8};
      arguments.at(stream_at) = reinterpret_cast<std::uintptr_t>(streams.data());
      fake::prepare_launch(streams.data(), 5 * millisecond);
      return share_of([&](int) { return cann::rtGeneralCtrl(arguments.data(), count, type); });
    });
  };
  for (const auto& [type, count, stream_at] : {std::array{2U, 3U, 1U}, {3, 2, 1}, {6, 3, 2}, {11, 4, 2}})
    EXPECT_NEAR(share_through(type, count, stream_at), 25, 3) << type;
  EXPECT_GT(share_through(12, 2, 0), 99);
}

TEST_F(ComputeCap, HoldsOnOlderChipsAndFailsEachCallThatTheyLackOnce) {
  Process process(root);
  EXPECT_NEAR(process.run([] {
    fake::state().has_captures = false;
    fake::state().times_need_fetching = true;
    return share_of([](int) { return launch_kernel(millisecond); });
  }),
              25, 3);
  EXPECT_EQ(process.run([] { return fake::state().failed_calls; }), 2);
}

TEST_F(ComputeCap, DoesNotSlowAProgramThatStaysBelowIt) {
  const auto light_work = [](int index) {
    return launch_kernel(50 * microsecond) +
           spend_on_host(index % 1000 == 999 ? 200 * millisecond : 300 * microsecond);
  };
  EXPECT_NEAR(Process(root).run([=] { return share_of(light_work); }), 10, 0.2);
}

TEST_F(ComputeCap, NoticesWhenKernelsGrow) {
  Process process(root);
  process.run([] { return share_of([](int) { return launch_kernel(microsecond); }, 100 * millisecond); });
  const auto long_kernels = [](int) { return launch_kernel(20 * millisecond) + synchronise(); };
  EXPECT_NEAR(process.run([=] { return share_of(long_kernels, 60 * second); }), 25, 3);
}

TEST_F(ComputeCap, RecordsFewEventsForShortKernels) {
  EXPECT_LT(Process(root).run([] {
    for (int index = 0; index < 100'000; ++index) launch_kernel(microsecond);
    return fake::state().records;
  }),
            5000);
}

TEST_F(ComputeCap, NeitherRecordsNorWaitsDuringACapture) {
  Process process(root);
  for (int launches_before = 1; launches_before < 40; ++launches_before) {
    const Nanos time_to_capture = process.run([=] {
      for (int index = 0; index < launches_before; ++index) launch_kernel(200 * microsecond);
      streams[0].is_captured = true;
      const Nanos start = limiter::now();
      for (int index = 0; index < 1000; ++index)
        index % 100 == 99 ? replay_graph(second) : launch_kernel(second);
      streams[0].is_captured = false;
      return limiter::now() - start;
    });
    ASSERT_EQ(time_to_capture, 1000 * fake::state().call_time);
  }
  EXPECT_EQ(process.run([] { return fake::state().records_during_capture; }), 0);
}

TEST_F(ComputeCap, NeitherRecordsNorWaitsWhileAGraphIsUpdated) {
  Process process(root);
  const Nanos time_to_update = process.run([] {
    for (int index = 0; index < 20; ++index) launch_kernel(20 * millisecond);
    const Nanos start = limiter::now();
    cann::rtsStreamBeginTaskUpdate(streams.data(), nullptr);
    // torch_npu launches from its queue's thread.
    std::thread([] {
      for (int index = 0; index < 1000; ++index) launch_kernel(second);
    }).join();
    cann::rtsStreamEndTaskUpdate(streams.data());
    return limiter::now() - start;
  });
  EXPECT_EQ(time_to_update, 1000 * fake::state().call_time);
  EXPECT_EQ(process.run([] { return fake::state().records_during_capture; }), 0);
  EXPECT_NEAR(process.run([] { return share_of([](int) { return launch_kernel(20 * millisecond); }); }), 25,
              3);
}

TEST_F(ComputeCap, LetsOtherThreadsLaunchWhileAGraphBlocks) {
  EXPECT_EQ(Process(root).run([] {
    fake::state().while_blocked = [] { std::thread([] { launch_kernel(microsecond, nullptr); }).join(); };
    fake::prepare_launch(nullptr, millisecond);
    cann::rtsModelExecute(nullptr, -1);
    return fake::state().launches;
  }),
            2);
}

TEST_F(ComputeCap, ChargesWorkThatOutlastsItsContextByTheClock) {
  const Nanos wait = Process(root).run([] {
    launch_kernel(10 * second);
    cann::rtCtxDestroy(nullptr);
    const Nanos start = limiter::now();
    launch_kernel(microsecond);
    return limiter::now() - start;
  });
  EXPECT_NEAR(static_cast<double>(wait), 3 * second, 200 * millisecond);
}

TEST_F(ComputeCap, RemembersThatABoundStreamTakesNoEventUntilItIsUnbound) {
  Process process(root);
  const auto after = process.run([] {
    streams[0].is_bound_to_model = true;
    for (int index = 0; index < 1000; ++index) launch_kernel(second);
    return std::array{fake::state().launches, fake::state().failed_calls};
  });
  EXPECT_THAT(after, testing::ElementsAre(1000, 1));
  EXPECT_NEAR(process.run([] {
    streams[0].is_bound_to_model = false;
    spend_on_host(100 * millisecond);
    return share_of([](int) { return launch_kernel(millisecond); });
  }),
              25, 2);
}

TEST_F(ComputeCap, DoesNotChargeAGraphForALaunchThatItWaitsForAndTheCapDelayed) {
  const Nanos last_step = Process(root).run([] {
    Nanos start = 0;
    for (int step = 0; step < 20; ++step) {
      start = limiter::now();
      replay_graph(20 * millisecond);
      const Nanos replayed_at = limiter::now();
      launch_kernel(microsecond, &streams[1]);
      fake::delay_stream(streams[0], limiter::now() - replayed_at);
      synchronise();
    }
    return limiter::now() - start;
  });
  EXPECT_NEAR(static_cast<double>(last_step), 80 * millisecond, 4 * millisecond);
}

TEST_F(ComputeCap, DoesNotChargeAGraphForAnUpdateThatComesLate) {
  const Nanos longest_step = Process(root).run([] {
    Nanos longest = 0;
    Nanos replayed_at = 0;
    for (int step = 0; step < 30; ++step) {
      replay_graph(20 * millisecond);
      if (step > 5) longest = std::max(longest, limiter::now() - replayed_at);
      replayed_at = limiter::now();
      cann::rtsStreamBeginTaskUpdate(&streams[1], nullptr);
      cann::rtsStreamEndTaskUpdate(&streams[1]);
      if (step % 3 == 2) fake::delay_stream(streams[0], 15 * millisecond);
      synchronise();
    }
    return longest;
  });
  EXPECT_NEAR(static_cast<double>(longest_step), 80 * millisecond, 4 * millisecond);
}

TEST_F(ComputeCap, GoesOnWhenTheDeviceWaitsForALaterLaunch) {
  const Nanos time_taken = Process(root).run([] {
    const Nanos start = limiter::now();
    fake::state().idle_at[0] = start + 3600 * second;
    for (int index = 0; index < 1000; ++index) launch_kernel(microsecond);
    return limiter::now() - start;
  });
  EXPECT_LT(time_taken, 4 * second);
}

TEST_F(ComputeCap, IsSharedByProcessesAndOutlivesThem) {
  Process(root).run([] { return launch_kernel(second) + synchronise() + cann::rtDeviceReset(0); });
  const Nanos wait = Process(root).run([] {
    const Nanos start = limiter::now();
    launch_kernel(microsecond);
    return limiter::now() - start;
  });
  const auto expected = 4 * second - limiter::Budget::saving_window * 3 / 4;
  EXPECT_NEAR(static_cast<double>(wait), static_cast<double>(expected), millisecond);
}

TEST_F(ComputeCap, FollowsTheChipBehindTheProgramsOwnNumbering) {
  const auto events_and_share = Process(root).run([] {
    fake::state().first_visible_device = 1;
    const double share = share_of([](int) { return launch_kernel(20 * millisecond); });
    return std::array{static_cast<double>(fake::state().live_events), share};
  });
  EXPECT_THAT(events_and_share, testing::ElementsAre(0, testing::Gt(99)));
}

TEST_F(ComputeCap, DestroysItsEventsBeforeAReset) {
  Process process(root);
  for (auto* reset : {cann::rtDeviceReset, cann::rtsDeviceResetForce}) {
    EXPECT_GT(process.run([] { return launch_kernel(millisecond), fake::state().live_events; }), 0);
    EXPECT_EQ(process.run([=] { return reset(0), fake::state().live_events; }), 0);
  }
}

TEST_F(ComputeCap, RefusesLaunchesThatItCannotMeter) {
  Process without_events(root);
  without_events.run([] { return fake::state().refuses_events = true; });
  EXPECT_EQ(without_events.run([] { return launch_kernel(second); }), cann::not_supported);

  std::filesystem::resize_file(root + container_layout::schedule_file, 0);
  EXPECT_EQ(without_events.run([] { return launch_kernel(second); }), cann::internal_error);

  given_limits("device 2 0 half\n");
  Process without_limits(root);
  EXPECT_EQ(without_limits.run([] { return launch_kernel(second); }), cann::internal_error);
  EXPECT_EQ(without_limits.run([] { return fake::state().launches; }), 0);
  EXPECT_THAT(without_limits.standard_error(), testing::HasSubstr("compute cap cannot be applied"));
}

TEST_F(ComputeCap, PassesOnEveryLaunchOfManyThreads) {
  EXPECT_EQ(Process(root).run([] {
    {
      std::array<std::jthread, 4> threads;
      for (std::jthread& thread : threads) {
        thread = std::jthread([] {
          for (int index = 0; index < 2000; ++index) launch_kernel(microsecond, &streams.at(index / 10));
          cann::rtDeviceReset(0);
        });
      }
    }
    return fake::state().launches;
  }),
            8000);
}

TEST(Budget, CountsOverlappingStretchesOnceInAnyOrder) {
  limiter::Timeline timeline{};
  limiter::Budget budget(timeline, 25);
  const auto note = [&](Nanos from, Nanos until) {
    return budget.note_busy(1024 * second + from * 4 * millisecond, 1024 * second + until * 4 * millisecond) /
           (4 * millisecond);
  };
  EXPECT_EQ(note(10, 20), 10);
  EXPECT_EQ(note(0, 15), 10);
  EXPECT_EQ(note(5, 18), 0);
  EXPECT_EQ(note(20, 1000), 980);
}

TEST(Budget, RecoversFromADamagedDebt) {
  for (const Nanos damage : {INT64_MAX, INT64_MIN}) {
    limiter::Timeline timeline{.paid_until = damage};
    EXPECT_EQ(limiter::Budget(timeline, 25).book(millisecond, 100 * second, false), 100 * second);
  }
}

}  // namespace
}  // namespace vnpu::test
