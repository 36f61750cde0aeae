// libruntime.so: the launch functions. They differ only in where the Kernel and the stream stand.
#include "sim/cann/runtime.hpp"

namespace vnpu::cann {
extern "C" {

Status rtKernelLaunch(void*, std::uint32_t, void* args, std::uint32_t, void*, Stream stream) {
  return launch(args, stream);
}
Status rtKernelLaunchWithFlag(void*, std::uint32_t, void* args, void*, Stream stream, std::uint32_t) {
  return launch(args, stream);
}
Status rtKernelLaunchWithFlagV2(void*, std::uint32_t, void* args, void*, Stream stream, std::uint32_t,
                                void*) {
  return launch(args, stream);
}
Status rtVectorCoreKernelLaunch(void*, std::uint32_t, void* args, void*, Stream stream, std::uint32_t,
                                void*) {
  return launch(args, stream);
}
Status rtKernelLaunchWithHandle(void*, std::uint64_t, std::uint32_t, void* args, void*, Stream stream,
                                void*) {
  return launch(args, stream);
}
Status rtKernelLaunchWithHandleV2(void*, std::uint64_t, std::uint32_t, void* args, void*, Stream stream,
                                  void*) {
  return launch(args, stream);
}
Status rtVectorCoreKernelLaunchWithHandle(void*, std::uint64_t, std::uint32_t, void* args, void*,
                                          Stream stream, void*) {
  return launch(args, stream);
}
Status rtKernelLaunchEx(void* args, std::uint32_t, std::uint32_t, Stream stream) {
  return launch(args, stream);
}
Status rtKernelLaunchFwk(void*, void* args, std::uint32_t, std::uint32_t, Stream stream) {
  return launch(args, stream);
}
Status rtLaunchKernelByFuncHandle(void*, std::uint32_t, void* args, Stream stream) {
  return launch(args, stream);
}
Status rtLaunchKernelByFuncHandleV2(void*, std::uint32_t, void* args, Stream stream, void*) {
  return launch(args, stream);
}
Status rtLaunchKernelByFuncHandleV3(void*, std::uint32_t, void* args, Stream stream, void*) {
  return launch(args, stream);
}
Status rtCpuKernelLaunchWithFlag(void*, void*, std::uint32_t, void* args, void*, Stream stream,
                                 std::uint32_t) {
  return launch(args, stream);
}
Status rtAicpuKernelLaunchWithFlag(void*, std::uint32_t, void* args, void*, Stream stream, std::uint32_t) {
  return launch(args, stream);
}
Status rtAicpuKernelLaunchExWithArgs(std::uint32_t, void*, std::uint32_t, void* args, void*, Stream stream,
                                     std::uint32_t) {
  return launch(args, stream);
}
Status rtFftsPlusTaskLaunch(void* task, Stream stream) { return launch(task, stream); }
Status rtFftsPlusTaskLaunchWithFlag(void* task, Stream stream, std::uint32_t) { return launch(task, stream); }
Status rtStarsTaskLaunch(void* task, std::uint32_t, Stream stream) { return launch(task, stream); }
Status rtStarsTaskLaunchWithFlag(void* task, std::uint32_t, Stream stream, std::uint32_t) {
  return launch(task, stream);
}
Status rtModelExecute(Model model, Stream stream, std::uint32_t) { return replay(model, stream); }
Status rtModelExecuteSync(Model model, Stream stream, std::uint32_t, std::int32_t) {
  return replay_and_wait(model, stream);
}
Status rtsLaunchKernelWithConfig(void*, std::uint32_t, Stream stream, void*, void* args, void*) {
  return launch(args, stream);
}
Status rtsLaunchCpuKernel(void*, std::uint32_t, Stream stream, void*, void* args) {
  return launch(args, stream);
}
Status rtsLaunchKernelWithDevArgs(void*, std::uint32_t, Stream stream, void*, void* args, std::uint32_t,
                                  void*) {
  return launch(args, stream);
}
Status rtsLaunchKernelWithHostArgs(void*, std::uint32_t, Stream stream, void*, void* args, std::uint32_t,
                                   void*, std::uint32_t) {
  return launch(args, stream);
}
Status rtsModelExecute(Model model, std::int32_t) { return replay_and_wait(model, nullptr); }
Status rtsModelExecuteAsync(Model model, Stream stream) { return replay(model, stream); }
Status rtFusionLaunch(void*, Stream stream, void* args) { return launch(args, stream); }
Status rtLaunchKernelWithArgsArray(void*, std::uint32_t, Stream stream, void*, void* args) {
  return launch(args, stream);
}
Status rtLaunchSIMTKernelWithArgsArray(void*, Dim3, Dim3, std::size_t, Stream stream, void*, void* args) {
  return launch(args, stream);
}
Status rtLaunchSIMTKernelWithHostArgs(void*, Dim3, Dim3, std::size_t, Stream stream, void*, void* args,
                                      std::uint32_t, void*, std::uint32_t) {
  return launch(args, stream);
}

}  // extern "C"
}  // namespace vnpu::cann
