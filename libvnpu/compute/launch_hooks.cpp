// These are all the ways to start work on a device. Parameter types come from the declarations. The last
// columns name the parameters that are the graph and the stream.

#include <pthread.h>

#include "libvnpu/compute/hook_support.hpp"

namespace vnpu::limiter {

constinit Metering process_metering;

}  // namespace vnpu::limiter

namespace vnpu::cann {
namespace {

using limiter::process_metering;

// This is all that the library does in a program that uses no NPU.
[[gnu::constructor]] void renew_meters_at_fork() {
  pthread_atfork([] { process_metering.before_fork(); }, [] { process_metering.after_fork_in_parent(); },
                 [] { process_metering.after_fork_in_child(); });
}

Status pass_gate(const limiter::Launch& launch, const auto& real_call) {
  const limiter::LaunchGate gate(process_metering, launch);
  return gate.status() == ok ? real_call() : gate.status();
}

Status launches_kernel(Stream stream, const auto& real_call) {
  return pass_gate({limiter::Work::kernel, stream}, real_call);
}

Status replays_graph(Model graph, Stream stream, const auto& real_call) {
  return pass_gate({limiter::Work::graph, stream, graph}, real_call);
}

Status replays_graph_and_blocks(Model graph, const auto& real_call) {
  return pass_gate({limiter::Work::blocking_graph, nullptr, graph}, real_call);
}

Status ends_context(const auto& real_call) {
  process_metering.before_context_ends();
  return real_call();
}

Status begins_update(Stream stream, const auto& real_call) {
  const Status status = real_call();
  if (status == ok) process_metering.begin_update(stream);
  return status;
}

// CANN leaves the update even when it reports an error.
Status ends_update(Stream stream, const auto& real_call) {
  const Status status = real_call();
  process_metering.end_update(stream);
  return status;
}

}  // namespace

VNPU_HOOK(rtKernelLaunch, 6, launches_kernel, a5)
VNPU_HOOK(rtKernelLaunchWithFlag, 6, launches_kernel, a4)
VNPU_HOOK(rtKernelLaunchWithFlagV2, 7, launches_kernel, a4)
VNPU_HOOK(rtVectorCoreKernelLaunch, 7, launches_kernel, a4)
VNPU_HOOK(rtKernelLaunchWithHandle, 7, launches_kernel, a5)
VNPU_HOOK(rtKernelLaunchWithHandleV2, 7, launches_kernel, a5)
VNPU_HOOK(rtVectorCoreKernelLaunchWithHandle, 7, launches_kernel, a5)
VNPU_HOOK(rtKernelLaunchEx, 4, launches_kernel, a3)
VNPU_HOOK(rtKernelLaunchFwk, 5, launches_kernel, a4)
VNPU_HOOK(rtLaunchKernelByFuncHandle, 4, launches_kernel, a3)
VNPU_HOOK(rtLaunchKernelByFuncHandleV2, 5, launches_kernel, a3)
VNPU_HOOK(rtLaunchKernelByFuncHandleV3, 5, launches_kernel, a3)
VNPU_HOOK(rtLaunchKernelExByFuncHandle, 4, launches_kernel, a3)
VNPU_HOOK(rtCpuKernelLaunchWithFlag, 7, launches_kernel, a5)
VNPU_HOOK(rtAicpuKernelLaunchWithFlag, 6, launches_kernel, a4)
VNPU_HOOK(rtAicpuKernelLaunchExWithArgs, 7, launches_kernel, a5)
VNPU_HOOK(rtFftsPlusTaskLaunch, 2, launches_kernel, a1)
VNPU_HOOK(rtFftsPlusTaskLaunchWithFlag, 3, launches_kernel, a1)
VNPU_HOOK(rtStarsTaskLaunch, 3, launches_kernel, a2)
VNPU_HOOK(rtStarsTaskLaunchWithFlag, 4, launches_kernel, a2)
VNPU_HOOK(rtModelExecute, 3, replays_graph, a0, a1)
VNPU_HOOK(rtModelExecuteSync, 4, replays_graph, a0, a1)
VNPU_HOOK(rtsLaunchKernelWithConfig, 6, launches_kernel, a2)
VNPU_HOOK(rtsLaunchCpuKernel, 5, launches_kernel, a2)
VNPU_HOOK(rtsLaunchKernelWithDevArgs, 7, launches_kernel, a2)
VNPU_HOOK(rtsLaunchKernelWithHostArgs, 8, launches_kernel, a2)
VNPU_HOOK(rtsModelExecute, 2, replays_graph_and_blocks, a0)
VNPU_HOOK(rtsModelExecuteAsync, 2, replays_graph, a0, a1)
VNPU_HOOK(rtFusionLaunch, 3, launches_kernel, a1)
VNPU_HOOK(rtLaunchKernelWithArgsArray, 5, launches_kernel, a2)
VNPU_HOOK(rtLaunchSIMTKernelWithArgsArray, 7, launches_kernel, a4)
VNPU_HOOK(rtLaunchSIMTKernelWithHostArgs, 10, launches_kernel, a4)

// GE reaches the FFTS+ and Stars launches through this, by a step that is internal to the runtime.
static VNPU_NEXT_SYMBOL(cann, rtGeneralCtrl);
extern "C" Status rtGeneralCtrl(std::uintptr_t* arguments, std::uint32_t count, std::uint32_t type) {
  enum : std::uint32_t { ffts_plus_with_flag = 2, ffts_plus = 3, stars = 6, stars_with_flag = 11 };
  const std::uint32_t stream_at = type == stars || type == stars_with_flag ? 2 : 1;
  const bool launches = stream_at == 2 || type == ffts_plus || type == ffts_plus_with_flag;
  const auto real_call = [&] { return real_rtGeneralCtrl(arguments, count, type); };
  if (!launches || arguments == nullptr || count <= stream_at) return real_call();
  const limiter::HookedCall call;
  if (!call.is_outermost()) return real_call();
  return launches_kernel(reinterpret_cast<Stream>(arguments[stream_at]), real_call);
}

// From CANN 9.2 on, the step from AscendCL to the functions above is internal to one library.
VNPU_HOOK(aclrtLaunchKernelImpl, 5, launches_kernel, a4)
VNPU_HOOK(aclrtLaunchKernelV2Impl, 6, launches_kernel, a5)
VNPU_HOOK(aclrtLaunchKernelWithConfigImpl, 6, launches_kernel, a2)
VNPU_HOOK(aclrtLaunchKernelWithHostArgsImpl, 8, launches_kernel, a2)
VNPU_HOOK(aclmdlRIExecuteAsyncImpl, 2, replays_graph, a0, a1)
VNPU_HOOK(aclmdlRIExecuteImpl, 2, replays_graph_and_blocks, a0)
VNPU_HOOK(aclrtLaunchKernelWithArgsArrayImpl, 5, launches_kernel, a2)
VNPU_HOOK(aclrtLaunchSIMTKernelWithArgsArrayImpl, 7, launches_kernel, a4)
VNPU_HOOK(aclrtLaunchSIMTKernelWithHostArgsImpl, 10, launches_kernel, a4)

VNPU_HOOK(aclrtResetDeviceImpl, 1, ends_context)
VNPU_HOOK(aclrtResetDeviceForceImpl, 1, ends_context)
VNPU_HOOK(aclrtDestroyContextImpl, 1, ends_context)
VNPU_HOOK(rtDeviceReset, 1, ends_context)
VNPU_HOOK(rtDeviceResetEx, 1, ends_context)
VNPU_HOOK(rtDeviceResetForce, 1, ends_context)
VNPU_HOOK(rtDeviceResetWithoutTsd, 1, ends_context)
VNPU_HOOK(rtsResetDevice, 1, ends_context)
VNPU_HOOK(rtsDeviceResetForce, 1, ends_context)
VNPU_HOOK(rtCtxDestroy, 1, ends_context)
VNPU_HOOK(rtCtxDestroyEx, 1, ends_context)
VNPU_HOOK(rtsCtxDestroy, 1, ends_context)

VNPU_HOOK(aclmdlRICaptureTaskUpdateBeginImpl, 2, begins_update, a0)
VNPU_HOOK(aclmdlRICaptureTaskUpdateEndImpl, 1, ends_update, a0)
VNPU_HOOK(rtsStreamBeginTaskUpdate, 2, begins_update, a0)
VNPU_HOOK(rtsStreamEndTaskUpdate, 1, ends_update, a0)

}  // namespace vnpu::cann
