// libascendcl.so and libacl_rt.so: each function only calls its twin with the suffix Impl, in another
// library.
#include <tuple>

#include "abi/cann.hpp"

namespace vnpu::cann {
namespace {

template <std::size_t Index, typename... Parameters>
std::tuple_element_t<Index, std::tuple<Parameters...>> parameter_of(Status (*)(Parameters...));

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define P(name, index) decltype(parameter_of<index>(&name)) p##index
#define PARAMETERS_0(name)
#define PARAMETERS_1(name) P(name, 0)
#define PARAMETERS_2(name) PARAMETERS_1(name), P(name, 1)
#define PARAMETERS_3(name) PARAMETERS_2(name), P(name, 2)
#define PARAMETERS_4(name) PARAMETERS_3(name), P(name, 3)
#define PARAMETERS_5(name) PARAMETERS_4(name), P(name, 4)
#define PARAMETERS_6(name) PARAMETERS_5(name), P(name, 5)
#define PARAMETERS_7(name) PARAMETERS_6(name), P(name, 6)
#define PARAMETERS_8(name) PARAMETERS_7(name), P(name, 7)
#define PARAMETERS_9(name) PARAMETERS_8(name), P(name, 8)
#define PARAMETERS_10(name) PARAMETERS_9(name), P(name, 9)
#define VALUES_0
#define VALUES_1 p0
#define VALUES_2 VALUES_1, p1
#define VALUES_3 VALUES_2, p2
#define VALUES_4 VALUES_3, p3
#define VALUES_5 VALUES_4, p4
#define VALUES_6 VALUES_5, p5
#define VALUES_7 VALUES_6, p6
#define VALUES_8 VALUES_7, p7
#define VALUES_9 VALUES_8, p8
#define VALUES_10 VALUES_9, p9
#define FORWARD(name, count) \
  decltype(name) name##Impl; \
  Status name(PARAMETERS_##count(name)) { return name##Impl(VALUES_##count); }
// NOLINTEND(bugprone-macro-parentheses)

#pragma GCC visibility push(default)
extern "C" {
FORWARD(aclInit, 1)
FORWARD(aclFinalize, 0)
FORWARD(aclrtGetDeviceCount, 1)
FORWARD(aclrtSetDevice, 1)
FORWARD(aclrtResetDevice, 1)
FORWARD(aclrtResetDeviceForce, 1)
FORWARD(aclrtGetDevice, 1)
FORWARD(aclrtGetDeviceInfo, 3)
FORWARD(aclrtSynchronizeDevice, 0)
FORWARD(aclrtMalloc, 3)
FORWARD(aclrtMallocAlign32, 3)
FORWARD(aclrtMallocCached, 3)
FORWARD(aclrtMallocWithCfg, 4)
FORWARD(aclrtMallocForTaskScheduler, 4)
FORWARD(aclrtMemAllocManaged, 3)
FORWARD(aclrtFree, 1)
FORWARD(aclrtFreeWithDevSync, 1)
FORWARD(aclrtFreeHost, 1)
FORWARD(acldvppFree, 1)
FORWARD(aclrtMallocHost, 2)
FORWARD(acldvppMalloc, 2)
FORWARD(aclrtMallocPhysical, 4)
FORWARD(aclrtFreePhysical, 1)
FORWARD(aclrtReserveMemAddress, 5)
FORWARD(aclrtReleaseMemAddress, 1)
FORWARD(aclrtUnmapMem, 1)
FORWARD(aclrtMapMem, 5)
FORWARD(aclrtMemRetainAllocationHandle, 2)
FORWARD(aclrtMemImportFromShareableHandle, 3)
FORWARD(aclrtIpcMemImportByKey, 3)
FORWARD(aclrtMemPoolCreate, 2)
FORWARD(aclrtMemPoolDestroy, 1)
FORWARD(aclrtGetMemInfo, 3)
FORWARD(aclrtCreateStream, 1)
FORWARD(aclrtDestroyStream, 1)
FORWARD(aclrtSynchronizeStream, 1)
FORWARD(aclrtCreateEvent, 1)
FORWARD(aclrtDestroyEvent, 1)
FORWARD(aclrtSynchronizeEvent, 1)
FORWARD(aclrtRecordEvent, 2)
FORWARD(aclrtEventElapsedTime, 3)
FORWARD(aclmdlRICaptureBegin, 2)
FORWARD(aclmdlRICaptureEnd, 2)
FORWARD(aclmdlRIDestroy, 1)
FORWARD(aclmdlRICaptureTaskGrpBegin, 1)
FORWARD(aclmdlRICaptureTaskGrpEnd, 2)
FORWARD(aclmdlRICaptureTaskUpdateBegin, 2)
FORWARD(aclmdlRICaptureTaskUpdateEnd, 1)
FORWARD(aclrtCreateEventWithFlag, 2)
FORWARD(aclrtStreamWaitEvent, 2)
FORWARD(aclrtCreateNotify, 2)
FORWARD(aclrtDestroyNotify, 1)
FORWARD(aclrtRecordNotify, 2)
FORWARD(aclrtWaitAndResetNotify, 3)
FORWARD(aclrtLaunchKernel, 5)
FORWARD(aclrtLaunchKernelV2, 6)
FORWARD(aclrtLaunchKernelWithConfig, 6)
FORWARD(aclrtLaunchKernelWithHostArgs, 8)
FORWARD(aclmdlRIExecuteAsync, 2)
FORWARD(aclmdlRIExecute, 2)

decltype(aclrtLaunchKernelWithArgsArrayImpl) aclrtLaunchKernelWithArgsArray;
decltype(aclrtLaunchSIMTKernelWithArgsArrayImpl) aclrtLaunchSIMTKernelWithArgsArray;
decltype(aclrtLaunchSIMTKernelWithHostArgsImpl) aclrtLaunchSIMTKernelWithHostArgs;
FORWARD(aclrtLaunchKernelWithArgsArray, 5)
FORWARD(aclrtLaunchSIMTKernelWithArgsArray, 7)
FORWARD(aclrtLaunchSIMTKernelWithHostArgs, 10)
}
#pragma GCC visibility pop

}  // namespace vnpu::cann
