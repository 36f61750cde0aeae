// Every way to start work on a device. Parameter types come from the declarations; the last column names the
// parameter that is the stream.

#include <tuple>

#include "abi/cann.hpp"
#include "libvnpu/common/next_symbol.hpp"
#include "libvnpu/compute/launch_gate.hpp"

namespace vnpu::cann {

template <std::size_t Index, typename... Parameters>
std::tuple_element_t<Index, std::tuple<Parameters...>> parameter_of(Status (*)(Parameters...));

#define VNPU_EACH_1(f, name) f(name, 0)
#define VNPU_EACH_2(f, name) VNPU_EACH_1(f, name), f(name, 1)
#define VNPU_EACH_3(f, name) VNPU_EACH_2(f, name), f(name, 2)
#define VNPU_EACH_4(f, name) VNPU_EACH_3(f, name), f(name, 3)
#define VNPU_EACH_5(f, name) VNPU_EACH_4(f, name), f(name, 4)
#define VNPU_EACH_6(f, name) VNPU_EACH_5(f, name), f(name, 5)
#define VNPU_EACH_7(f, name) VNPU_EACH_6(f, name), f(name, 6)
#define VNPU_EACH_8(f, name) VNPU_EACH_7(f, name), f(name, 7)
#define VNPU_EACH_9(f, name) VNPU_EACH_8(f, name), f(name, 8)
#define VNPU_EACH_10(f, name) VNPU_EACH_9(f, name), f(name, 9)
#define VNPU_PARAMETER(name, index) decltype(parameter_of<index>(name)) a##index
#define VNPU_ARGUMENT(name, index) a##index

#define VNPU_LAUNCH_HOOK(name, count, work, stream)                                                   \
  static VNPU_NEXT_SYMBOL(cann, name);                                                                \
  extern "C" Status name(VNPU_EACH_##count(VNPU_PARAMETER, name)) {                                   \
    const limiter::LaunchGate gate(limiter::Work::work, stream);                                      \
    return gate.status() == ok ? real_##name(VNPU_EACH_##count(VNPU_ARGUMENT, name)) : gate.status(); \
  }

#define VNPU_CONTEXT_END_HOOK(name)                 \
  static VNPU_NEXT_SYMBOL(cann, name);              \
  extern "C" Status name(VNPU_PARAMETER(name, 0)) { \
    limiter::before_context_ends();                 \
    return real_##name(a0);                         \
  }

#define VNPU_TASK_UPDATE_HOOKS(begin, end)                       \
  static VNPU_NEXT_SYMBOL(cann, begin);                          \
  static VNPU_NEXT_SYMBOL(cann, end);                            \
  extern "C" Status begin(Stream stream, void* tasks) {          \
    const Status status = real_##begin(stream, tasks);           \
    if (status == ok) limiter::set_stream_being_updated(stream); \
    return status;                                               \
  }                                                              \
  extern "C" Status end(Stream stream) {                         \
    limiter::set_stream_being_updated(nullptr);                  \
    return real_##end(stream);                                   \
  }

VNPU_LAUNCH_HOOK(rtKernelLaunch, 6, kernel, a5)
VNPU_LAUNCH_HOOK(rtKernelLaunchWithFlag, 6, kernel, a4)
VNPU_LAUNCH_HOOK(rtKernelLaunchWithFlagV2, 7, kernel, a4)
VNPU_LAUNCH_HOOK(rtVectorCoreKernelLaunch, 7, kernel, a4)
VNPU_LAUNCH_HOOK(rtKernelLaunchWithHandle, 7, kernel, a5)
VNPU_LAUNCH_HOOK(rtKernelLaunchWithHandleV2, 7, kernel, a5)
VNPU_LAUNCH_HOOK(rtVectorCoreKernelLaunchWithHandle, 7, kernel, a5)
VNPU_LAUNCH_HOOK(rtKernelLaunchEx, 4, kernel, a3)
VNPU_LAUNCH_HOOK(rtKernelLaunchFwk, 5, kernel, a4)
VNPU_LAUNCH_HOOK(rtLaunchKernelByFuncHandle, 4, kernel, a3)
VNPU_LAUNCH_HOOK(rtLaunchKernelByFuncHandleV2, 5, kernel, a3)
VNPU_LAUNCH_HOOK(rtLaunchKernelByFuncHandleV3, 5, kernel, a3)
VNPU_LAUNCH_HOOK(rtLaunchKernelExByFuncHandle, 4, kernel, a3)
VNPU_LAUNCH_HOOK(rtCpuKernelLaunchWithFlag, 7, kernel, a5)
VNPU_LAUNCH_HOOK(rtAicpuKernelLaunchWithFlag, 6, kernel, a4)
VNPU_LAUNCH_HOOK(rtAicpuKernelLaunchExWithArgs, 7, kernel, a5)
VNPU_LAUNCH_HOOK(rtFftsPlusTaskLaunch, 2, kernel, a1)
VNPU_LAUNCH_HOOK(rtFftsPlusTaskLaunchWithFlag, 3, kernel, a1)
VNPU_LAUNCH_HOOK(rtStarsTaskLaunch, 3, kernel, a2)
VNPU_LAUNCH_HOOK(rtStarsTaskLaunchWithFlag, 4, kernel, a2)
VNPU_LAUNCH_HOOK(rtModelExecute, 3, graph, a1)
VNPU_LAUNCH_HOOK(rtModelExecuteSync, 4, graph, a1)
VNPU_LAUNCH_HOOK(rtsLaunchKernelWithConfig, 6, kernel, a2)
VNPU_LAUNCH_HOOK(rtsLaunchCpuKernel, 5, kernel, a2)
VNPU_LAUNCH_HOOK(rtsLaunchKernelWithDevArgs, 7, kernel, a2)
VNPU_LAUNCH_HOOK(rtsLaunchKernelWithHostArgs, 8, kernel, a2)
VNPU_LAUNCH_HOOK(rtsModelExecute, 2, blocking_graph, nullptr)
VNPU_LAUNCH_HOOK(rtsModelExecuteAsync, 2, graph, a1)
VNPU_LAUNCH_HOOK(rtFusionLaunch, 3, kernel, a1)
VNPU_LAUNCH_HOOK(rtLaunchKernelWithArgsArray, 5, kernel, a2)
VNPU_LAUNCH_HOOK(rtLaunchSIMTKernelWithArgsArray, 7, kernel, a4)
VNPU_LAUNCH_HOOK(rtLaunchSIMTKernelWithHostArgs, 10, kernel, a4)

// GE reaches the FFTS+ and Stars launches through this, by a step that is internal to the runtime.
static VNPU_NEXT_SYMBOL(cann, rtGeneralCtrl);
extern "C" Status rtGeneralCtrl(std::uintptr_t* arguments, std::uint32_t count, std::uint32_t type) {
  enum : std::uint32_t { ffts_plus_with_flag = 2, ffts_plus = 3, stars = 6, stars_with_flag = 11 };
  const std::uint32_t stream_at = type == stars || type == stars_with_flag ? 2 : 1;
  const bool launches = stream_at == 2 || type == ffts_plus || type == ffts_plus_with_flag;
  if (!launches || arguments == nullptr || count <= stream_at)
    return real_rtGeneralCtrl(arguments, count, type);
  const limiter::LaunchGate gate(limiter::Work::kernel, reinterpret_cast<Stream>(arguments[stream_at]));
  return gate.status() == ok ? real_rtGeneralCtrl(arguments, count, type) : gate.status();
}

// From CANN 9.2 on, the step from AscendCL to the functions above is internal to one library.
VNPU_LAUNCH_HOOK(aclrtLaunchKernelImpl, 5, kernel, a4)
VNPU_LAUNCH_HOOK(aclrtLaunchKernelV2Impl, 6, kernel, a5)
VNPU_LAUNCH_HOOK(aclrtLaunchKernelWithConfigImpl, 6, kernel, a2)
VNPU_LAUNCH_HOOK(aclrtLaunchKernelWithHostArgsImpl, 8, kernel, a2)
VNPU_LAUNCH_HOOK(aclmdlRIExecuteAsyncImpl, 2, graph, a1)
VNPU_LAUNCH_HOOK(aclmdlRIExecuteImpl, 2, blocking_graph, nullptr)
VNPU_LAUNCH_HOOK(aclrtLaunchKernelWithArgsArrayImpl, 5, kernel, a2)
VNPU_LAUNCH_HOOK(aclrtLaunchSIMTKernelWithArgsArrayImpl, 7, kernel, a4)
VNPU_LAUNCH_HOOK(aclrtLaunchSIMTKernelWithHostArgsImpl, 10, kernel, a4)

VNPU_CONTEXT_END_HOOK(aclrtResetDeviceImpl)
VNPU_CONTEXT_END_HOOK(aclrtResetDeviceForceImpl)
VNPU_CONTEXT_END_HOOK(aclrtDestroyContextImpl)
VNPU_CONTEXT_END_HOOK(rtDeviceReset)
VNPU_CONTEXT_END_HOOK(rtDeviceResetEx)
VNPU_CONTEXT_END_HOOK(rtDeviceResetForce)
VNPU_CONTEXT_END_HOOK(rtDeviceResetWithoutTsd)
VNPU_CONTEXT_END_HOOK(rtsResetDevice)
VNPU_CONTEXT_END_HOOK(rtsDeviceResetForce)
VNPU_CONTEXT_END_HOOK(rtCtxDestroy)
VNPU_CONTEXT_END_HOOK(rtCtxDestroyEx)
VNPU_CONTEXT_END_HOOK(rtsCtxDestroy)

VNPU_TASK_UPDATE_HOOKS(aclmdlRICaptureTaskUpdateBeginImpl, aclmdlRICaptureTaskUpdateEndImpl)
VNPU_TASK_UPDATE_HOOKS(rtsStreamBeginTaskUpdate, rtsStreamEndTaskUpdate)

}  // namespace vnpu::cann
