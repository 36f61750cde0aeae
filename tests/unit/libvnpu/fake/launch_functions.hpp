#pragma once

// Each launch function with the position of its stream, or -1 if it has none and blocks.
// clang-format off
#define FAKE_RUNTIME_LAUNCHES(X) \
  X(rtKernelLaunch, 5) X(rtKernelLaunchWithFlag, 4) X(rtKernelLaunchWithFlagV2, 4) \
  X(rtVectorCoreKernelLaunch, 4) X(rtKernelLaunchWithHandle, 5) X(rtKernelLaunchWithHandleV2, 5) \
  X(rtVectorCoreKernelLaunchWithHandle, 5) X(rtKernelLaunchEx, 3) X(rtKernelLaunchFwk, 4) \
  X(rtLaunchKernelByFuncHandle, 3) X(rtLaunchKernelByFuncHandleV2, 3) X(rtLaunchKernelByFuncHandleV3, 3) \
  X(rtLaunchKernelExByFuncHandle, 3) \
  X(rtCpuKernelLaunchWithFlag, 5) X(rtAicpuKernelLaunchWithFlag, 4) X(rtAicpuKernelLaunchExWithArgs, 5) \
  X(rtFftsPlusTaskLaunch, 1) X(rtFftsPlusTaskLaunchWithFlag, 1) X(rtStarsTaskLaunch, 2) \
  X(rtStarsTaskLaunchWithFlag, 2) X(rtModelExecute, 1) X(rtModelExecuteSync, 1) \
  X(rtsLaunchKernelWithConfig, 2) X(rtsLaunchCpuKernel, 2) X(rtsLaunchKernelWithDevArgs, 2) \
  X(rtsLaunchKernelWithHostArgs, 2) X(rtsModelExecute, -1) X(rtsModelExecuteAsync, 1) X(rtFusionLaunch, 1) \
  X(rtLaunchKernelWithArgsArray, 2) X(rtLaunchSIMTKernelWithArgsArray, 4) X(rtLaunchSIMTKernelWithHostArgs, 4)

#define FAKE_ACL_LAUNCHES(X) \
  X(aclrtLaunchKernelV2Impl, 5) X(aclrtLaunchKernelWithConfigImpl, 2) X(aclrtLaunchKernelWithHostArgsImpl, 2) \
  X(aclmdlRIExecuteAsyncImpl, 1) X(aclmdlRIExecuteImpl, -1) X(aclrtLaunchKernelWithArgsArrayImpl, 2) \
  X(aclrtLaunchSIMTKernelWithArgsArrayImpl, 4) X(aclrtLaunchSIMTKernelWithHostArgsImpl, 4)
// clang-format on
