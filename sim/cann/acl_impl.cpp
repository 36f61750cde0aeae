// The code behind AscendCL. In the 8.5 layout it is a library of its own, so its calls to rt* can be
// interposed. In the 9.2 layout it is part of libruntime.so, which is linked with -Bsymbolic, so they cannot.
#include <string_view>

#include "sim/cann/runtime.hpp"

namespace vnpu::cann {
namespace {

constexpr auto own_module = static_cast<std::uint16_t>(hal::flag::Module::application);
constexpr std::uint32_t advise_task_scheduler = 2;

bool is_valid(void** address, std::size_t size, std::uint32_t policy = huge_first) {
  return address != nullptr && size != 0 && size < SIZE_MAX - 64 && (policy & 0xff) <= giant_only + 1;
}

std::size_t aligned(std::size_t size) { return (size + 31) & ~std::size_t{31}; }

std::size_t padded(std::size_t size, std::uint32_t policy) {
  char soc[32] = {};
  rtGetSocVersion(soc, sizeof soc);
  const bool exact = type_of_policy(policy) == type_giant_only || std::string_view(soc) == "Ascend950";
  return aligned(size) + (exact ? 0 : 32);
}

hal::PageType page_type_of_attribute(std::uint32_t attribute) {
  if (attribute == memory_hbm_giant) return hal::PageType::giant;
  return attribute == memory_hbm_huge || attribute == memory_ddr_huge ? hal::PageType::huge
                                                                      : hal::PageType::normal;
}

hal::Side side_of(Location location) {
  if (location == Location::device) return hal::Side::device;
  return location == Location::host ? hal::Side::host : hal::Side::host_numa;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

Status aclrtMallocPhysicalImpl(MemHandle* handle, std::size_t size, const PhysicalMemProp* prop,
                               std::uint64_t flags) {
  if (!is_valid(handle, size) || prop == nullptr) return acl_invalid_parameter;
  hal::MemProp wanted{side_of(prop->location), prop->device, own_module,
                      page_type_of_attribute(prop->attribute)};
  return rtMallocPhysical(handle, size, &wanted, flags);
}

Status aclInitImpl(const char* /*config_path*/) { return ok; }
Status aclFinalizeImpl() { return ok; }
Status aclrtGetDeviceCountImpl(std::uint32_t* count) {
  return rtGetDeviceCount(reinterpret_cast<std::int32_t*>(count));
}
Status aclrtSetDeviceImpl(std::int32_t device) { return rtSetDevice(device); }
Status aclrtResetDeviceImpl(std::int32_t device) { return rtDeviceReset(device); }
Status aclrtResetDeviceForceImpl(std::int32_t device) { return rtDeviceResetForce(device); }
Status aclrtGetDeviceImpl(std::int32_t* device) { return rtGetDevice(device); }
Status aclrtGetDeviceInfoImpl(std::uint32_t device, std::uint32_t attribute, std::int64_t* value) {
  return rtsDeviceGetInfo(device, attribute, value);
}
Status aclrtSynchronizeDeviceImpl() { return rtDeviceSynchronize(); }
Status aclrtMallocImpl(void** address, std::size_t size, std::uint32_t policy) {
  return is_valid(address, size, policy)
             ? rtMalloc(address, padded(size, policy), type_of_policy(policy), own_module)
             : acl_invalid_parameter;
}
Status aclrtMallocAlign32Impl(void** address, std::size_t size, std::uint32_t policy) {
  return is_valid(address, size, policy)
             ? rtMalloc(address, aligned(size), type_of_policy(policy), own_module)
             : acl_invalid_parameter;
}
Status aclrtMallocCachedImpl(void** address, std::size_t size, std::uint32_t policy) {
  return is_valid(address, size, policy)
             ? rtMallocCached(address, padded(size, policy), type_of_policy(policy), own_module)
             : acl_invalid_parameter;
}
Status aclrtMallocWithCfgImpl(void** address, std::size_t size, std::uint32_t policy, void* config) {
  return is_valid(address, size, policy) ? rtsMalloc(address, size, policy, 0, config)
                                         : acl_invalid_parameter;
}
Status aclrtMallocForTaskSchedulerImpl(void** address, std::size_t size, std::uint32_t policy, void* config) {
  return is_valid(address, size, policy) ? rtsMalloc(address, size, policy, advise_task_scheduler, config)
                                         : acl_invalid_parameter;
}
Status aclrtMemAllocManagedImpl(void** address, std::uint64_t size, std::uint32_t flag) {
  return is_valid(address, size) ? rtMemAllocManaged(address, size, flag, own_module) : acl_invalid_parameter;
}
Status aclrtFreeImpl(void* address) { return rtFree(address); }
Status aclrtFreeWithDevSyncImpl(void* address) { return rtFreeWithDevSync(address); }
Status aclrtFreeHostImpl(void* address) { return rtFreeHost(address); }
Status acldvppFreeImpl(void* address) { return rtDvppFree(address); }
Status aclrtMallocHostImpl(void** address, std::size_t size) {
  return is_valid(address, size) ? rtMallocHost(address, size, own_module) : acl_invalid_parameter;
}
Status acldvppMallocImpl(void** address, std::size_t size) {
  return is_valid(address, size) ? rtDvppMalloc(address, aligned(size) + 32, own_module)
                                 : acl_invalid_parameter;
}
Status aclrtFreePhysicalImpl(MemHandle handle) { return rtFreePhysical(handle); }
Status aclrtReserveMemAddressImpl(void** address, std::size_t size, std::size_t alignment, void* wanted,
                                  std::uint64_t flags) {
  return rtReserveMemAddress(address, size, alignment, wanted, flags);
}
Status aclrtReleaseMemAddressImpl(void* address) { return rtReleaseMemAddress(address); }
Status aclrtUnmapMemImpl(void* address) { return rtUnmapMem(address); }
Status aclrtMapMemImpl(void* address, std::size_t size, std::size_t offset, MemHandle handle,
                       std::uint64_t flags) {
  return rtMapMem(address, size, offset, handle, flags);
}
Status aclrtMemRetainAllocationHandleImpl(void* address, MemHandle* handle) {
  return rtMemRetainAllocationHandle(address, handle);
}
Status aclrtMemImportFromShareableHandleImpl(std::uint64_t shared, std::int32_t device, MemHandle* handle) {
  return rtMemImportFromShareableHandle(shared, device, handle);
}
Status aclrtIpcMemImportByKeyImpl(void** address, const char* key, std::uint64_t /*flags*/) {
  return rtIpcOpenMemory(address, key);
}
Status aclrtMemPoolCreateImpl(MemPool* pool, const MemPoolProps* props) {
  return rtMemPoolCreate(pool, props);
}
Status aclrtMemPoolDestroyImpl(MemPool pool) { return rtMemPoolDestroy(pool); }
Status aclrtGetMemInfoImpl(std::uint32_t attribute, std::size_t* free, std::size_t* total) {
  return rtMemGetInfoEx(attribute, free, total);
}
Status aclrtCreateStreamImpl(Stream* stream) { return rtStreamCreate(stream, 0); }
Status aclrtDestroyStreamImpl(Stream stream) { return rtStreamDestroy(stream); }
Status aclrtSynchronizeStreamImpl(Stream stream) { return rtStreamSynchronize(stream); }
Status aclrtCreateEventImpl(Event* event) { return rtEventCreate(event); }
Status aclrtDestroyEventImpl(Event event) { return rtEventDestroy(event); }
Status aclrtSynchronizeEventImpl(Event event) { return rtEventSynchronize(event); }
Status aclrtRecordEventImpl(Event event, Stream stream) { return rtEventRecord(event, stream); }
Status aclrtEventElapsedTimeImpl(float* milliseconds, Event start, Event end) {
  return rtEventElapsedTime(milliseconds, start, end);
}
Status aclmdlRICaptureBeginImpl(Stream stream, std::uint32_t mode) {
  return rtStreamBeginCapture(stream, mode);
}
Status aclmdlRICaptureEndImpl(Stream stream, Model* model) { return rtStreamEndCapture(stream, model); }
Status aclmdlRICaptureTaskGrpBeginImpl(Stream stream) { return rtsStreamBeginTaskGrp(stream); }
Status aclmdlRICaptureTaskGrpEndImpl(Stream stream, void** tasks) {
  return rtsStreamEndTaskGrp(stream, tasks);
}
Status aclmdlRICaptureTaskUpdateBeginImpl(Stream stream, void* tasks) {
  return rtsStreamBeginTaskUpdate(stream, tasks);
}
Status aclmdlRICaptureTaskUpdateEndImpl(Stream stream) { return rtsStreamEndTaskUpdate(stream); }
Status aclrtCreateEventWithFlagImpl(Event* event, std::uint32_t flag) {
  return rtEventCreateWithFlag(event, flag);
}
Status aclrtStreamWaitEventImpl(Stream stream, Event event) { return rtStreamWaitEvent(stream, event); }
Status aclrtCreateNotifyImpl(Notify* notify, std::uint64_t /*flag*/) {
  std::int32_t device = 0;
  const Status status = rtGetDevice(&device);
  return status == ok ? rtNotifyCreate(device, notify) : status;
}
Status aclrtDestroyNotifyImpl(Notify notify) { return rtNotifyDestroy(notify); }
Status aclrtRecordNotifyImpl(Notify notify, Stream stream) { return rtNotifyRecord(notify, stream); }
Status aclrtWaitAndResetNotifyImpl(Notify notify, Stream stream, std::uint32_t /*timeout*/) {
  return rtNotifyWait(notify, stream);
}
Status aclmdlRIDestroyImpl(Model model) { return rtModelDestroy(model); }
Status aclrtLaunchKernelImpl(void* function, std::uint32_t blocks, void* args, std::size_t /*args_size*/,
                             Stream stream) {
  return rtLaunchKernelByFuncHandleV3(function, blocks, args, stream, nullptr);
}
Status aclrtLaunchKernelV2Impl(void* function, std::uint32_t blocks, void* args, std::size_t args_size,
                               void* config, Stream stream) {
  return rtsLaunchKernelWithDevArgs(function, blocks, stream, config, args,
                                    static_cast<std::uint32_t>(args_size), nullptr);
}
Status aclrtLaunchKernelWithConfigImpl(void* function, std::uint32_t blocks, Stream stream, void* config,
                                       void* args, void* reserved) {
  return rtsLaunchKernelWithConfig(function, blocks, stream, config, args, reserved);
}
Status aclrtLaunchKernelWithHostArgsImpl(void* function, std::uint32_t blocks, Stream stream, void* config,
                                         void* args, std::size_t args_size, void* placeholders,
                                         std::size_t placeholder_count) {
  return rtsLaunchKernelWithHostArgs(function, blocks, stream, config, args,
                                     static_cast<std::uint32_t>(args_size), placeholders,
                                     static_cast<std::uint32_t>(placeholder_count));
}
Status aclmdlRIExecuteAsyncImpl(Model model, Stream stream) { return rtModelExecute(model, stream, 0); }
Status aclmdlRIExecuteImpl(Model model, std::int32_t timeout) { return rtsModelExecute(model, timeout); }

Status aclrtLaunchKernelWithArgsArrayImpl(void* function, std::uint32_t blocks, Stream stream, void* config,
                                          void* args) {
  return rtLaunchKernelWithArgsArray(function, blocks, stream, config, args);
}
Status aclrtLaunchSIMTKernelWithArgsArrayImpl(void* function, Dim3 grid, Dim3 block, std::size_t buffer_size,
                                              Stream stream, void* config, void* args) {
  return rtLaunchSIMTKernelWithArgsArray(function, grid, block, buffer_size, stream, config, args);
}
Status aclrtLaunchSIMTKernelWithHostArgsImpl(void* function, Dim3 grid, Dim3 block, std::size_t buffer_size,
                                             Stream stream, void* config, void* args, std::size_t args_size,
                                             void* placeholders, std::size_t placeholder_count) {
  return rtLaunchSIMTKernelWithHostArgs(function, grid, block, buffer_size, stream, config, args,
                                        static_cast<std::uint32_t>(args_size), placeholders,
                                        static_cast<std::uint32_t>(placeholder_count));
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace vnpu::cann
