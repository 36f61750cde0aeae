#pragma once

#include <cstddef>
#include <cstdint>

// AscendCL (acl*) and the runtime below it (rt*). Both come with the image's CANN, not with the driver.
// Arguments that only the real libraries look into are plain pointers.
namespace vnpu::cann {

using Status = std::int32_t;
inline constexpr Status ok = 0;
inline constexpr Status acl_invalid_parameter = 100000;
inline constexpr Status invalid_parameter = 107000;
inline constexpr Status invalid_device = 107001;
inline constexpr Status no_context = 107002;
inline constexpr Status stream_captured = 107027;
inline constexpr Status not_supported = 207000;
inline constexpr Status out_of_memory = 207001;
inline constexpr Status internal_error = 507000;
inline constexpr Status stream_not_complete = 507004;
inline constexpr Status event_not_complete = 507006;
inline constexpr Status driver_error = 507899;

using Stream = void*;
using Event = void*;
using Notify = void*;
using Model = void*;
using MemHandle = void*;
using MemPool = void*;

// Allocation policies of AscendCL.
inline constexpr std::uint32_t huge_first = 0;
inline constexpr std::uint32_t huge_only = 1;
inline constexpr std::uint32_t normal_only = 2;
inline constexpr std::uint32_t giant_only = 6;

// Memory attributes, for aclrtGetMemInfo and PhysicalMemProp.
inline constexpr std::uint32_t memory_ddr = 0;
inline constexpr std::uint32_t memory_hbm = 1;
inline constexpr std::uint32_t memory_ddr_huge = 2;
inline constexpr std::uint32_t memory_ddr_normal = 3;
inline constexpr std::uint32_t memory_hbm_huge = 4;
inline constexpr std::uint32_t memory_hbm_normal = 5;
inline constexpr std::uint32_t memory_hbm_giant = 10;

// For aclrtGetDeviceInfo.
inline constexpr std::uint32_t attribute_total_memory = 301;

// An event with this flag records the device's clock.
inline constexpr std::uint32_t event_time_line = 0x8;
// A graph can wait for such an event, which the host then records once for each replay.
inline constexpr std::uint32_t event_external = 0x20;

// The id of a stream that takes no task. A model "on" it runs elsewhere, and the call blocks.
inline constexpr std::int32_t placeholder_stream_id = 0x7fffffff;

enum class EventStatus : std::uint32_t { pending = 0, reached = 1 };
enum class CaptureStatus : std::uint32_t { none = 0, active = 1, invalidated = 2 };
enum class Location : std::uint32_t { host = 0, device = 1, host_numa = 4 };

struct PhysicalMemProp {
  std::uint32_t handle_type;
  std::uint32_t allocation_type;
  std::uint32_t attribute;
  std::uint32_t device;
  Location location;
  std::uint64_t reserved;
};
static_assert(sizeof(PhysicalMemProp) == 32 && offsetof(PhysicalMemProp, attribute) == 8 &&
              offsetof(PhysicalMemProp, device) == 12 && offsetof(PhysicalMemProp, location) == 16 &&
              offsetof(PhysicalMemProp, reserved) == 24);

struct Dim3 {
  std::uint32_t x;
  std::uint32_t y;
  std::uint32_t z;
};

struct MemPoolProps {
  std::uint32_t allocation_type;
  std::uint32_t handle_type;
  std::uint32_t device;
  Location location;
  std::size_t max_size;
  std::uint8_t reserved[32];
};

// Whoever defines one of these exports it.
#pragma GCC visibility push(default)
extern "C" {
// Devices, by user id: the position in ASCEND_RT_VISIBLE_DEVICES, or the logic id when that is unset.
Status aclInit(const char* config_path);
Status aclFinalize();
Status aclrtGetDeviceCount(std::uint32_t* count);
Status aclrtSetDevice(std::int32_t device);
Status aclrtResetDevice(std::int32_t device);
Status aclrtResetDeviceForce(std::int32_t device);
Status aclrtGetDevice(std::int32_t* device);
Status aclrtGetDeviceInfo(std::uint32_t device, std::uint32_t attribute, std::int64_t* value);
Status aclrtSynchronizeDevice();
Status rtGetDeviceCount(std::int32_t* count);
Status rtSetDevice(std::int32_t device);
Status rtDeviceReset(std::int32_t device);
Status rtDeviceResetForce(std::int32_t device);
Status rtGetDevice(std::int32_t* device);
Status rtGetVisibleDeviceIdByLogicDeviceId(std::int32_t user_id, std::int32_t* logic_id);
Status rtsDeviceGetInfo(std::uint32_t device, std::uint32_t attribute, std::int64_t* value);
Status rtDeviceSynchronize();

// More ways to end a context, and with it its streams and events.
Status aclrtResetDeviceImpl(std::int32_t device);
Status aclrtResetDeviceForceImpl(std::int32_t device);
Status aclrtDestroyContextImpl(void* context);
Status rtDeviceResetEx(std::int32_t device);
Status rtDeviceResetWithoutTsd(std::int32_t device);
Status rtsResetDevice(std::int32_t device);
Status rtsDeviceResetForce(std::int32_t device);
Status rtCtxDestroy(void* context);
Status rtCtxDestroyEx(void* context);
Status rtsCtxDestroy(void* context);

// Memory.
Status aclrtMalloc(void** address, std::size_t size, std::uint32_t policy);
Status aclrtMallocAlign32(void** address, std::size_t size, std::uint32_t policy);
Status aclrtMallocCached(void** address, std::size_t size, std::uint32_t policy);
Status aclrtMallocWithCfg(void** address, std::size_t size, std::uint32_t policy, void* config);
Status aclrtMallocForTaskScheduler(void** address, std::size_t size, std::uint32_t policy, void* config);
Status aclrtMemAllocManaged(void** address, std::uint64_t size, std::uint32_t flag);
Status aclrtFree(void* address);
Status aclrtFreeWithDevSync(void* address);
Status aclrtFreeHost(void* address);
Status acldvppFree(void* address);
Status aclrtMallocHost(void** address, std::size_t size);
Status acldvppMalloc(void** address, std::size_t size);
Status aclrtMallocPhysical(MemHandle* handle, std::size_t size, const PhysicalMemProp* prop,
                           std::uint64_t flags);
Status aclrtFreePhysical(MemHandle handle);
Status aclrtReserveMemAddress(void** address, std::size_t size, std::size_t alignment, void* wanted,
                              std::uint64_t flags);
Status aclrtReleaseMemAddress(void* address);
Status aclrtUnmapMem(void* address);
Status aclrtMapMem(void* address, std::size_t size, std::size_t offset, MemHandle handle,
                   std::uint64_t flags);
Status aclrtMemRetainAllocationHandle(void* address, MemHandle* handle);
Status aclrtMemImportFromShareableHandle(std::uint64_t shared, std::int32_t device, MemHandle* handle);
Status aclrtIpcMemImportByKey(void** address, const char* key, std::uint64_t flags);
Status aclrtMemPoolCreate(MemPool* pool, const MemPoolProps* props);
Status aclrtMemPoolDestroy(MemPool pool);
Status aclrtGetMemInfo(std::uint32_t attribute, std::size_t* free, std::size_t* total);
Status rtMalloc(void** address, std::uint64_t size, std::uint32_t type, std::uint16_t module);
Status rtMallocCached(void** address, std::uint64_t size, std::uint32_t type, std::uint16_t module);
Status rtsMalloc(void** address, std::uint64_t size, std::uint32_t policy, std::uint32_t advise,
                 void* config);
Status rtMemAlloc(void** address, std::uint64_t size, std::uint32_t policy, std::uint32_t advise,
                  void* config);
Status rtMemAllocManaged(void** address, std::uint64_t size, std::uint32_t flag, std::uint16_t module);
Status rtDvppMallocWithFlag(void** address, std::uint64_t size, std::uint32_t flag, std::uint16_t module);
Status rtDvppMalloc(void** address, std::uint64_t size, std::uint16_t module);
Status rtMallocHost(void** address, std::uint64_t size, std::uint16_t module);
Status rtFree(void* address);
Status rtsFree(void* address);
Status rtFreeWithDevSync(void* address);
Status rtMemFreeManaged(void* address);
Status rtDvppFree(void* address);
Status rtFreeHost(void* address);
Status rtMallocPhysical(MemHandle* handle, std::size_t size, void* hal_prop, std::uint64_t flags);
Status rtFreePhysical(MemHandle handle);
Status rtMapMem(void* address, std::size_t size, std::size_t offset, MemHandle handle, std::uint64_t flags);
Status rtUnmapMem(void* address);
Status rtMemRetainAllocationHandle(void* address, MemHandle* handle);
Status rtMemGetInfo(std::size_t* free, std::size_t* total);
Status rtMemGetInfoEx(std::uint32_t attribute, std::size_t* free, std::size_t* total);
Status rtsMemGetInfo(std::uint32_t attribute, std::size_t* free, std::size_t* total);

// Streams and events. A null stream is the default stream of the thread's device.
Status aclrtCreateStream(Stream* stream);
Status aclrtDestroyStream(Stream stream);
Status aclrtSynchronizeStream(Stream stream);
Status aclrtCreateEvent(Event* event);
Status aclrtDestroyEvent(Event event);
Status aclrtSynchronizeEvent(Event event);
Status aclrtRecordEvent(Event event, Stream stream);
Status aclrtEventElapsedTime(float* milliseconds, Event start, Event end);
Status rtStreamCreate(Stream* stream, std::int32_t priority);
Status rtStreamDestroy(Stream stream);
Status rtStreamSynchronize(Stream stream);
Status rtStreamQuery(Stream stream);
Status rtGetStreamId(Stream stream, std::int32_t* id);
Status rtEventCreate(Event* event);
Status rtEventCreateWithFlag(Event* event, std::uint32_t flag);
Status rtEventCreateExWithFlag(Event* event, std::uint32_t flag);
Status rtEventDestroy(Event event);
Status rtEventSynchronize(Event event);
Status rtEventQuery(Event event);  // Not for events from rtEventCreateExWithFlag.
Status rtEventQueryStatus(Event event, EventStatus* status);
Status rtEventRecord(Event event, Stream stream);
Status rtEventElapsedTime(float* milliseconds, Event start, Event end);

// More ways in which the host waits for the device.
Status aclrtSynchronizeStreamImpl(Stream stream);
Status aclrtSynchronizeStreamWithTimeoutImpl(Stream stream, std::int32_t timeout);
Status rtStreamSynchronizeWithTimeout(Stream stream, std::int32_t timeout);
Status rtsStreamSynchronize(Stream stream, std::int32_t timeout);
Status aclrtSynchronizeEventImpl(Event event);
Status aclrtSynchronizeEventWithTimeoutImpl(Event event, std::int32_t timeout);
Status rtEventSynchronizeWithTimeout(Event event, std::int32_t timeout);
Status rtsEventSynchronize(Event event, std::int32_t timeout);
Status aclrtSynchronizeDeviceImpl();
Status aclrtSynchronizeDeviceWithTimeoutImpl(std::int32_t timeout);
Status rtDeviceSynchronizeWithTimeout(std::int32_t timeout);
Status rtsDeviceSynchronize(std::int32_t timeout);

// A stream waits on the device for an event of another stream.
Status aclrtCreateEventWithFlag(Event* event, std::uint32_t flag);
Status aclrtStreamWaitEvent(Stream stream, Event event);
Status aclrtStreamWaitEventImpl(Stream stream, Event event);
Status aclrtStreamWaitEventWithTimeoutImpl(Stream stream, Event event, std::int32_t timeout);
Status aclrtStreamWaitEventWithFlagImpl(Stream stream, Event event, std::uint32_t timeout,
                                        std::uint32_t flag);
Status rtStreamWaitEvent(Stream stream, Event event);
Status rtStreamWaitEventWithTimeout(Stream stream, Event event, std::uint32_t timeout);
Status rtStreamWaitEventWithFlag(Stream stream, Event event, std::uint32_t timeout, std::uint32_t flag);
Status rtsEventWait(Stream stream, Event event, std::uint32_t timeout);

// A notify can be recorded from another chip, so the ranks of a collective wait for each other with these.
Status aclrtCreateNotify(Notify* notify, std::uint64_t flag);
Status aclrtDestroyNotify(Notify notify);
Status aclrtRecordNotify(Notify notify, Stream stream);
Status aclrtWaitAndResetNotify(Notify notify, Stream stream, std::uint32_t timeout);
Status aclrtWaitAndResetNotifyImpl(Notify notify, Stream stream, std::uint32_t timeout);
Status rtNotifyCreate(std::int32_t device, Notify* notify);
Status rtNotifyDestroy(Notify notify);
Status rtNotifyRecord(Notify notify, Stream stream);
Status rtNotifyWait(Notify notify, Stream stream);
Status rtNotifyWaitWithTimeOut(Notify notify, Stream stream, std::uint32_t timeout);
Status rtsNotifyWaitAndReset(Notify notify, Stream stream, std::uint32_t timeout);

// Capture: launches on the stream run nothing and are collected into a model.
Status aclmdlRICaptureBegin(Stream stream, std::uint32_t mode);
Status aclmdlRICaptureBeginImpl(Stream stream, std::uint32_t mode);
Status rtStreamBeginCapture(Stream stream, std::uint32_t mode);
Status aclmdlRICaptureEnd(Stream stream, Model* model);
Status aclmdlRICaptureEndImpl(Stream stream, Model* model);
Status rtStreamEndCapture(Stream stream, Model* model);
Status rtStreamGetCaptureInfo(Stream stream, CaptureStatus* status, Model* model);
Status aclmdlRIDestroy(Model model);
Status rtModelDestroy(Model model);

// The launches that are captured between these form a group of tasks, which can be updated later.
Status aclmdlRICaptureTaskGrpBegin(Stream stream);
Status rtsStreamBeginTaskGrp(Stream stream);
Status aclmdlRICaptureTaskGrpEnd(Stream stream, void** tasks);
Status rtsStreamEndTaskGrp(Stream stream, void** tasks);

// Between these, launches on the stream run nothing and replace tasks of a captured model. The state belongs
// to the stream, so it holds for the launches of every thread.
Status aclmdlRICaptureTaskUpdateBegin(Stream stream, void* tasks);
Status aclmdlRICaptureTaskUpdateEnd(Stream stream);
Status aclmdlRICaptureTaskUpdateBeginImpl(Stream stream, void* tasks);
Status rtsStreamBeginTaskUpdate(Stream stream, void* tasks);
Status aclmdlRICaptureTaskUpdateEndImpl(Stream stream);
Status rtsStreamEndTaskUpdate(Stream stream);

// Launches. From CANN 8.5 on, an ACL call goes through its twin with the suffix Impl.
Status aclrtLaunchKernel(void* function, std::uint32_t blocks, void* args, std::size_t args_size,
                         Stream stream);
Status aclrtLaunchKernelImpl(void* function, std::uint32_t blocks, void* args, std::size_t args_size,
                             Stream stream);
Status aclrtLaunchKernelV2(void* function, std::uint32_t blocks, void* args, std::size_t args_size,
                           void* config, Stream stream);
Status aclrtLaunchKernelV2Impl(void* function, std::uint32_t blocks, void* args, std::size_t args_size,
                               void* config, Stream stream);
Status aclrtLaunchKernelWithConfig(void* function, std::uint32_t blocks, Stream stream, void* config,
                                   void* args, void* reserved);
Status aclrtLaunchKernelWithConfigImpl(void* function, std::uint32_t blocks, Stream stream, void* config,
                                       void* args, void* reserved);
Status aclrtLaunchKernelWithHostArgs(void* function, std::uint32_t blocks, Stream stream, void* config,
                                     void* args, std::size_t args_size, void* placeholders,
                                     std::size_t placeholder_count);
Status aclrtLaunchKernelWithHostArgsImpl(void* function, std::uint32_t blocks, Stream stream, void* config,
                                         void* args, std::size_t args_size, void* placeholders,
                                         std::size_t placeholder_count);
Status aclmdlRIExecuteAsync(Model model, Stream stream);
Status aclmdlRIExecuteAsyncImpl(Model model, Stream stream);
Status aclmdlRIExecute(Model model, std::int32_t timeout);
Status aclmdlRIExecuteImpl(Model model, std::int32_t timeout);
Status rtKernelLaunch(void* function, std::uint32_t blocks, void* args, std::uint32_t args_size,
                      void* descriptor, Stream stream);
Status rtKernelLaunchWithFlag(void* function, std::uint32_t blocks, void* args, void* descriptor,
                              Stream stream, std::uint32_t flags);
Status rtKernelLaunchWithFlagV2(void* function, std::uint32_t blocks, void* args, void* descriptor,
                                Stream stream, std::uint32_t flags, void* config);
Status rtVectorCoreKernelLaunch(void* function, std::uint32_t blocks, void* args, void* descriptor,
                                Stream stream, std::uint32_t flags, void* config);
Status rtKernelLaunchWithHandle(void* binary, std::uint64_t tiling_key, std::uint32_t blocks, void* args,
                                void* descriptor, Stream stream, void* config);
Status rtKernelLaunchWithHandleV2(void* binary, std::uint64_t tiling_key, std::uint32_t blocks, void* args,
                                  void* descriptor, Stream stream, void* config);
Status rtVectorCoreKernelLaunchWithHandle(void* binary, std::uint64_t tiling_key, std::uint32_t blocks,
                                          void* args, void* descriptor, Stream stream, void* config);
Status rtKernelLaunchEx(void* args, std::uint32_t args_size, std::uint32_t flags, Stream stream);
Status rtKernelLaunchFwk(void* name, void* args, std::uint32_t args_size, std::uint32_t flags, Stream stream);
Status rtLaunchKernelByFuncHandle(void* function, std::uint32_t blocks, void* args, Stream stream);
Status rtLaunchKernelByFuncHandleV2(void* function, std::uint32_t blocks, void* args, Stream stream,
                                    void* config);
Status rtLaunchKernelByFuncHandleV3(void* function, std::uint32_t blocks, void* args, Stream stream,
                                    void* config);
Status rtLaunchKernelExByFuncHandle(void* function, void* config, void* args, Stream stream);
Status rtCpuKernelLaunchWithFlag(void* library, void* name, std::uint32_t blocks, void* args,
                                 void* descriptor, Stream stream, std::uint32_t flags);
Status rtAicpuKernelLaunchWithFlag(void* names, std::uint32_t blocks, void* args, void* descriptor,
                                   Stream stream, std::uint32_t flags);
Status rtAicpuKernelLaunchExWithArgs(std::uint32_t kernel_type, void* name, std::uint32_t blocks, void* args,
                                     void* descriptor, Stream stream, std::uint32_t flags);
Status rtFftsPlusTaskLaunch(void* task, Stream stream);
Status rtFftsPlusTaskLaunchWithFlag(void* task, Stream stream, std::uint32_t flags);
Status rtStarsTaskLaunch(void* task, std::uint32_t task_size, Stream stream);
Status rtStarsTaskLaunchWithFlag(void* task, std::uint32_t task_size, Stream stream, std::uint32_t flags);
// Calls another function, chosen by `type`, with these arguments.
Status rtGeneralCtrl(std::uintptr_t* arguments, std::uint32_t count, std::uint32_t type);
Status rtModelExecute(Model model, Stream stream, std::uint32_t flags);
Status rtModelExecuteSync(Model model, Stream stream, std::uint32_t flags, std::int32_t timeout);
Status rtsLaunchKernelWithConfig(void* function, std::uint32_t blocks, Stream stream, void* config,
                                 void* args, void* reserved);
Status rtsLaunchCpuKernel(void* function, std::uint32_t blocks, Stream stream, void* config, void* args);
Status rtsLaunchKernelWithDevArgs(void* function, std::uint32_t blocks, Stream stream, void* config,
                                  void* args, std::uint32_t args_size, void* reserved);
Status rtsLaunchKernelWithHostArgs(void* function, std::uint32_t blocks, Stream stream, void* config,
                                   void* args, std::uint32_t args_size, void* placeholders,
                                   std::uint32_t placeholder_count);
Status rtsModelExecute(Model model, std::int32_t timeout);
Status rtsModelExecuteAsync(Model model, Stream stream);
Status rtFusionLaunch(void* fusion, Stream stream, void* args);
Status rtLaunchKernelWithArgsArray(void* function, std::uint32_t blocks, Stream stream, void* config,
                                   void* args);
Status aclrtLaunchKernelWithArgsArrayImpl(void* function, std::uint32_t blocks, Stream stream, void* config,
                                          void* args);
Status rtLaunchSIMTKernelWithArgsArray(void* function, Dim3 grid, Dim3 block, std::size_t buffer_size,
                                       Stream stream, void* config, void* args);
Status aclrtLaunchSIMTKernelWithArgsArrayImpl(void* function, Dim3 grid, Dim3 block, std::size_t buffer_size,
                                              Stream stream, void* config, void* args);
Status rtLaunchSIMTKernelWithHostArgs(void* function, Dim3 grid, Dim3 block, std::size_t buffer_size,
                                      Stream stream, void* config, void* args, std::uint32_t args_size,
                                      void* placeholders, std::uint32_t placeholder_count);
Status aclrtLaunchSIMTKernelWithHostArgsImpl(void* function, Dim3 grid, Dim3 block, std::size_t buffer_size,
                                             Stream stream, void* config, void* args, std::size_t args_size,
                                             void* placeholders, std::size_t placeholder_count);
}
#pragma GCC visibility pop

}  // namespace vnpu::cann
