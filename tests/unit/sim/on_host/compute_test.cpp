#include <thread>

#include "sim/cann/kernel.hpp"
#include "tests/unit/sim/on_host/device_test.hpp"

namespace vnpu::cann {
namespace {

int seen_impl_launches = 0;
int seen_rt_launches = 0;

}  // namespace

extern "C" Status aclrtLaunchKernelImpl(void* function, std::uint32_t blocks, void* args,
                                        std::size_t args_size, Stream stream) {
  ++seen_impl_launches;
  return next(aclrtLaunchKernelImpl, __func__)(function, blocks, args, args_size, stream);
}

extern "C" Status rtLaunchKernelByFuncHandleV3(void* function, std::uint32_t blocks, void* args,
                                               Stream stream, void* config) {
  ++seen_rt_launches;
  return next(rtLaunchKernelByFuncHandleV3, __func__)(function, blocks, args, stream, config);
}

extern "C" {
decltype(aclrtLaunchKernelWithArgsArrayImpl) aclrtLaunchKernelWithArgsArray;
decltype(aclrtLaunchSIMTKernelWithArgsArrayImpl) aclrtLaunchSIMTKernelWithArgsArray;
decltype(aclrtLaunchSIMTKernelWithHostArgsImpl) aclrtLaunchSIMTKernelWithHostArgs;
}

namespace {

class Compute : public DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    ASSERT_EQ(aclrtCreateStream(&stream), ok);
    ASSERT_EQ(aclrtCreateEvent(&start), ok);
    ASSERT_EQ(aclrtCreateEvent(&end), ok);
  }

  Status launch(std::int64_t nanoseconds) {
    sim::Kernel kernel{nanoseconds};
    return aclrtLaunchKernel(nullptr, 1, &kernel, sizeof kernel, stream);
  }

  // The device time of what `submit` queues. A kernel in front keeps this program's own delays out of it,
  // and if that kernel ran out too early, a longer one is tried.
  template <typename Submit>
  float milliseconds_of(Submit submit) {
    bool queued_in_time = false;
    for (std::int64_t lead_ns = 10'000'000; !queued_in_time && !HasFailure(); lead_ns *= 2) {
      EXPECT_EQ(launch(lead_ns), ok);
      EXPECT_EQ(aclrtRecordEvent(start, stream), ok);
      submit();
      EXPECT_EQ(aclrtRecordEvent(end, stream), ok);
      queued_in_time = rtEventQuery(start) == event_not_complete;
      EXPECT_EQ(aclrtSynchronizeEvent(end), ok);
    }
    float milliseconds = -1;
    EXPECT_EQ(aclrtEventElapsedTime(&milliseconds, start, end), ok);
    return milliseconds;
  }

  Stream stream = nullptr;
  Event start = nullptr;
  Event end = nullptr;
};

constexpr int launch_functions = 34;

void launch_through_every_function(sim::Kernel kernel, Stream stream) {
  EXPECT_EQ(aclrtLaunchKernel({}, {}, &kernel, {}, stream), ok);
  EXPECT_EQ(aclrtLaunchKernelV2({}, {}, &kernel, {}, {}, stream), ok);
  EXPECT_EQ(aclrtLaunchKernelWithConfig({}, {}, stream, {}, &kernel, {}), ok);
  EXPECT_EQ(aclrtLaunchKernelWithHostArgs({}, {}, stream, {}, &kernel, {}, {}, {}), ok);
  EXPECT_EQ(rtKernelLaunch({}, {}, &kernel, {}, {}, stream), ok);
  EXPECT_EQ(rtKernelLaunchWithFlag({}, {}, &kernel, {}, stream, {}), ok);
  EXPECT_EQ(rtKernelLaunchWithFlagV2({}, {}, &kernel, {}, stream, {}, {}), ok);
  EXPECT_EQ(rtVectorCoreKernelLaunch({}, {}, &kernel, {}, stream, {}, {}), ok);
  EXPECT_EQ(rtKernelLaunchWithHandle({}, {}, {}, &kernel, {}, stream, {}), ok);
  EXPECT_EQ(rtKernelLaunchWithHandleV2({}, {}, {}, &kernel, {}, stream, {}), ok);
  EXPECT_EQ(rtVectorCoreKernelLaunchWithHandle({}, {}, {}, &kernel, {}, stream, {}), ok);
  EXPECT_EQ(rtKernelLaunchEx(&kernel, {}, {}, stream), ok);
  EXPECT_EQ(rtKernelLaunchFwk({}, &kernel, {}, {}, stream), ok);
  EXPECT_EQ(rtLaunchKernelByFuncHandle({}, {}, &kernel, stream), ok);
  EXPECT_EQ(rtLaunchKernelByFuncHandleV2({}, {}, &kernel, stream, {}), ok);
  EXPECT_EQ(rtLaunchKernelByFuncHandleV3({}, {}, &kernel, stream, {}), ok);
  EXPECT_EQ(rtCpuKernelLaunchWithFlag({}, {}, {}, &kernel, {}, stream, {}), ok);
  EXPECT_EQ(rtAicpuKernelLaunchWithFlag({}, {}, &kernel, {}, stream, {}), ok);
  EXPECT_EQ(rtAicpuKernelLaunchExWithArgs({}, {}, {}, &kernel, {}, stream, {}), ok);
  EXPECT_EQ(rtFftsPlusTaskLaunch(&kernel, stream), ok);
  EXPECT_EQ(rtFftsPlusTaskLaunchWithFlag(&kernel, stream, {}), ok);
  EXPECT_EQ(rtStarsTaskLaunch(&kernel, {}, stream), ok);
  EXPECT_EQ(rtStarsTaskLaunchWithFlag(&kernel, {}, stream, {}), ok);
  EXPECT_EQ(rtsLaunchKernelWithConfig({}, {}, stream, {}, &kernel, {}), ok);
  EXPECT_EQ(rtsLaunchCpuKernel({}, {}, stream, {}, &kernel), ok);
  EXPECT_EQ(rtsLaunchKernelWithDevArgs({}, {}, stream, {}, &kernel, {}, {}), ok);
  EXPECT_EQ(rtsLaunchKernelWithHostArgs({}, {}, stream, {}, &kernel, {}, {}, {}), ok);
  EXPECT_EQ(rtFusionLaunch({}, stream, &kernel), ok);
  EXPECT_EQ(rtLaunchKernelWithArgsArray({}, {}, stream, {}, &kernel), ok);
  EXPECT_EQ(aclrtLaunchKernelWithArgsArray({}, {}, stream, {}, &kernel), ok);
  EXPECT_EQ(rtLaunchSIMTKernelWithArgsArray({}, {}, {}, {}, stream, {}, &kernel), ok);
  EXPECT_EQ(aclrtLaunchSIMTKernelWithArgsArray({}, {}, {}, {}, stream, {}, &kernel), ok);
  EXPECT_EQ(rtLaunchSIMTKernelWithHostArgs({}, {}, {}, {}, stream, {}, &kernel, {}, {}, {}), ok);
  EXPECT_EQ(aclrtLaunchSIMTKernelWithHostArgs({}, {}, {}, {}, stream, {}, &kernel, {}, {}, {}), ok);
}

TEST_F(Compute, EveryLaunchFunctionQueuesItsKernelOnce) {
  const float milliseconds = milliseconds_of([&] { launch_through_every_function({100'000}, stream); });
  EXPECT_NEAR(milliseconds, launch_functions * 0.1, 0.001);
}

TEST_F(Compute, OnlyTheOlderLayoutShowsTheLastHop) {
  seen_impl_launches = seen_rt_launches = 0;
  ASSERT_EQ(launch(0), ok);
  EXPECT_EQ(seen_impl_launches, 1);
  EXPECT_EQ(seen_rt_launches, is_cann_92() ? 0 : 1);
}

TEST_F(Compute, ALaunchReturnsBeforeItsKernelEndsAndAResetEndsBoth) {
  ASSERT_EQ(launch(3'000'000'000'000), ok);
  ASSERT_EQ(aclrtRecordEvent(end, stream), ok);
  float milliseconds = 0;
  EXPECT_EQ(rtStreamQuery(stream), stream_not_complete);
  EXPECT_EQ(aclrtEventElapsedTime(&milliseconds, end, end), sim::runtime_code::event_has_no_time);
  ASSERT_EQ(aclrtResetDevice(1), ok);
  EXPECT_EQ(launch(1), invalid_parameter);
  EXPECT_EQ(rtEventQuery(end), invalid_parameter);
}

TEST_F(Compute, OnlyTheStatusQueryAnswersForTheNewKindOfEvent) {
  Event event = nullptr;
  EventStatus status = EventStatus::reached;
  ASSERT_EQ(rtEventCreateExWithFlag(&event, event_time_line), ok);
  ASSERT_EQ(launch(3'600'000'000'000), ok);
  ASSERT_EQ(rtEventRecord(event, stream), ok);
  EXPECT_EQ(rtEventQuery(event), not_supported);
  EXPECT_EQ(rtEventQueryStatus(event, &status), ok);
  EXPECT_EQ(status, EventStatus::pending);
  ASSERT_EQ(aclrtResetDevice(1), ok);
}

TEST_F(Compute, AFullStreamMakesLaunchesWait) {
  ASSERT_EQ(launch(30'000'000), ok);
  ASSERT_EQ(aclrtRecordEvent(start, stream), ok);
  for (std::uint64_t i = 0; i < 3 * sim::stream_depth; ++i) ASSERT_EQ(launch(1000), ok);
  EXPECT_EQ(rtEventQuery(start), ok);
}

TEST_F(Compute, CaptureRunsNothingAndAReplayRunsEverything) {
  Model graph = nullptr;
  ASSERT_EQ(aclmdlRICaptureBegin(stream, 0), ok);
  for (int i = 0; i < 1000; ++i) ASSERT_EQ(launch(2000), ok);
  ASSERT_EQ(aclmdlRICaptureEnd(stream, &graph), ok);
  EXPECT_EQ(rtStreamQuery(stream), ok);
  const auto replay_three_times = [&] {
    EXPECT_EQ(aclmdlRIExecuteAsync(graph, stream), ok);
    EXPECT_EQ(rtModelExecute(graph, stream, 0), ok);
    EXPECT_EQ(rtsModelExecuteAsync(graph, stream), ok);
  };
  EXPECT_NEAR(milliseconds_of(replay_three_times), 6, 0.001);
  EXPECT_EQ(rtModelExecuteSync(graph, stream, 0, -1), ok);
  EXPECT_EQ(rtStreamQuery(stream), ok);
  EXPECT_EQ(aclmdlRIExecute(graph, -1), ok);
  EXPECT_EQ(rtStreamQuery(nullptr), ok);
}

TEST_F(Compute, AnUpdateHoldsForEveryThreadAndAReplayWaitsForItsEvent) {
  Stream updating = nullptr;
  Event updated = nullptr;
  Model graph = nullptr;
  void* tasks = nullptr;
  ASSERT_EQ(aclrtCreateStream(&updating), ok);
  ASSERT_EQ(aclrtCreateEventWithFlag(&updated, event_external), ok);
  ASSERT_EQ(aclmdlRICaptureBegin(stream, 0), ok);
  ASSERT_EQ(aclrtStreamWaitEvent(stream, updated), ok);
  ASSERT_EQ(aclmdlRICaptureTaskGrpBegin(stream), ok);
  ASSERT_EQ(launch(0), ok);
  ASSERT_EQ(aclmdlRICaptureTaskGrpEnd(stream, &tasks), ok);
  ASSERT_EQ(aclmdlRICaptureEnd(stream, &graph), ok);

  ASSERT_EQ(aclmdlRIExecuteAsync(graph, stream), ok);
  ASSERT_EQ(aclmdlRICaptureTaskUpdateBegin(updating, tasks), ok);
  std::thread([&] {
    sim::Kernel hour{3'600'000'000'000};
    EXPECT_EQ(aclrtLaunchKernel(nullptr, 1, &hour, sizeof hour, updating), ok);
    EXPECT_EQ(aclrtRecordEvent(start, updating), not_supported);
  }).join();
  ASSERT_EQ(aclmdlRICaptureTaskUpdateEnd(updating), ok);
  EXPECT_EQ(rtStreamQuery(updating), ok);
  EXPECT_EQ(rtStreamQuery(stream), stream_not_complete);
  ASSERT_EQ(aclrtRecordEvent(updated, updating), ok);
  EXPECT_EQ(rtStreamQuery(stream), ok);
}

TEST_F(Compute, WaitingOrRecordingSpoilsACapture) {
  Model graph = nullptr;
  ASSERT_EQ(aclmdlRICaptureBegin(stream, 0), ok);
  EXPECT_EQ(aclrtRecordEvent(start, stream), stream_captured);
  EXPECT_EQ(aclrtSynchronizeStream(stream), stream_captured);
  EXPECT_EQ(aclrtSynchronizeDevice(), stream_captured);
  EXPECT_EQ(aclmdlRICaptureEnd(stream, &graph), sim::runtime_code::capture_invalidated);
  EXPECT_EQ(aclrtSynchronizeStream(stream), ok);
}

}  // namespace
}  // namespace vnpu::cann
