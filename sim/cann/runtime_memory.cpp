// libruntime.so: every way in which memory requests reach the HAL.
#include <atomic>

#include "sim/cann/runtime.hpp"

// The real runtime holds these two weakly, to run on older drivers.
asm(".weak halMemCreate\n.weak halMemRelease");

namespace vnpu::cann {
namespace {

using hal::PageType;
using hal::flag::Kind;

constexpr std::uint64_t largest_small_request = std::uint64_t{1} << 20;
constexpr auto application = static_cast<std::uint16_t>(hal::flag::Module::application);

struct Allocation {
  void** address;
  std::uint64_t size;
  Kind kind;
  std::uint16_t module;
  std::uint32_t device = 0;
};

hal::Status allocate_pages(const Allocation& wanted, PageType pages) {
  const auto module = static_cast<hal::flag::Module>(wanted.module & 0xff);
  return hal::halMemAlloc(wanted.address, wanted.size,
                          hal::flag::make(wanted.device, wanted.kind, pages, module));
}

hal::Status allocate_by_type(const Allocation& wanted, std::uint32_t type) {
  if ((type & type_giant_only) != 0) return allocate_pages(wanted, PageType::giant);
  if ((type & type_huge_only) != 0) return allocate_pages(wanted, PageType::huge);
  const bool try_huge = (type & type_normal_only) == 0 && wanted.size > largest_small_request;
  if (try_huge && allocate_pages(wanted, PageType::huge) == hal::ok) return hal::ok;
  return allocate_pages(wanted, PageType::normal);
}

Status allocate_on_device(Allocation wanted, std::uint32_t type) {
  if (wanted.address == nullptr || wanted.size == 0 || wanted.size > UINT64_MAX - 31)
    return invalid_parameter;
  if (const Status status = current_logic_id(wanted.device); status != ok) return status;
  wanted.size = (wanted.size + 31) & ~std::uint64_t{31};
  hal::Status status = hal::out_of_memory;
  for (int round = 0; round < allocation_rounds && status == hal::out_of_memory; ++round) {
    status = allocate_by_type(wanted, type);
  }
  return from_hal(status);
}

bool is_one_of(std::uint32_t value, std::uint32_t first, std::uint32_t second) {
  return value == first || value == second;
}

// A pool's handle holds its id above its device's.
constexpr int pool_id_shift = 10;

hal::Pool pool_of(MemPool handle) {
  const auto bits = reinterpret_cast<std::uintptr_t>(handle);
  return {bits >> pool_id_shift, static_cast<std::uint32_t>(bits & hal::flag::device_mask)};
}

void* pointer_to(std::uintptr_t bits) { return reinterpret_cast<void*>(bits); }

hal::MemHandle* hal_handle(MemHandle handle) { return static_cast<hal::MemHandle*>(handle); }
hal::MemHandle** hal_handle_out(MemHandle* handle) { return reinterpret_cast<hal::MemHandle**>(handle); }

}  // namespace

Status memory_sizes(std::uint32_t logic_id, std::uint32_t attribute, std::size_t* free, std::size_t* total) {
  if (free == nullptr || total == nullptr || attribute > memory_hbm_normal) return invalid_parameter;
  // On chips without HBM, a question about it is answered from DDR.
  const bool hbm =
      (attribute == memory_hbm || attribute >= memory_hbm_huge) && chip_family() >= sim::Family::ascend910;
  hal::MemInfo info{};
  if (const hal::Status status = hal::halMemGetInfo(logic_id, hbm ? hal::info_hbm : hal::info_ddr, &info))
    return from_hal(status);
  const bool huge = !is_one_of(attribute, memory_ddr_normal, memory_hbm_normal);
  const bool normal = !is_one_of(attribute, memory_ddr_huge, memory_hbm_huge);
  *total = (normal ? info.total : 0) + (huge ? info.huge_total : 0);
  *free = (normal ? info.free : 0) + (huge ? info.huge_free : 0);
  return ok;
}

extern "C" {

Status rtMalloc(void** address, std::uint64_t size, std::uint32_t type, std::uint16_t module) {
  return allocate_on_device({address, size, Kind::device, module}, type);
}

Status rtMallocCached(void** address, std::uint64_t size, std::uint32_t type, std::uint16_t module) {
  return allocate_on_device({address, size, Kind::svm, module}, type);
}

Status rtMemAlloc(void** address, std::uint64_t size, std::uint32_t policy, std::uint32_t /*advise*/,
                  void* /*config*/) {
  return allocate_on_device({address, size, Kind::device, application}, type_of_policy(policy));
}

Status rtsMalloc(void** address, std::uint64_t size, std::uint32_t policy, std::uint32_t advise,
                 void* config) {
  return rtMemAlloc(address, size, policy, advise, config);
}

Status rtMemAllocManaged(void** address, std::uint64_t size, std::uint32_t flag, std::uint16_t module) {
  if (flag == managed_attach_global)
    return from_hal(allocate_pages({address, size, Kind::uvm, module}, PageType::normal));
  return allocate_on_device({address, size, Kind::svm, module}, type_normal_only);
}

Status rtDvppMallocWithFlag(void** address, std::uint64_t size, std::uint32_t /*flag*/,
                            std::uint16_t module) {
  return allocate_on_device({address, size, Kind::dvpp, module}, type_huge_first);
}

Status rtDvppMalloc(void** address, std::uint64_t size, std::uint16_t module) {
  return rtDvppMallocWithFlag(address, size, 0, module);
}

Status rtMallocHost(void** address, std::uint64_t size, std::uint16_t module) {
  return from_hal(allocate_pages({address, size, Kind::host, module}, PageType::normal));
}

Status rtFree(void* address) { return from_hal(hal::halMemFree(address)); }
Status rtsFree(void* address) { return rtFree(address); }
Status rtMemFreeManaged(void* address) { return rtFree(address); }
Status rtDvppFree(void* address) { return rtFree(address); }
Status rtFreeHost(void* address) { return rtFree(address); }

Status rtFreeWithDevSync(void* address) {
  const Status status = rtDeviceSynchronize();
  return status == ok ? rtFree(address) : status;
}

Status rtMallocPhysical(MemHandle* handle, std::size_t size, void* hal_prop, std::uint64_t flags) {
  if (hal_prop == nullptr) return invalid_parameter;
  hal::MemProp prop = *static_cast<const hal::MemProp*>(hal_prop);
  if (prop.side == hal::Side::device) {
    if (const Status status = to_logic_id(prop.device, prop.device); status != ok) return status;
  }
  return from_hal(hal::halMemCreate(hal_handle_out(handle), size, &prop, flags));
}

Status rtFreePhysical(MemHandle handle) { return from_hal(hal::halMemRelease(hal_handle(handle))); }

Status rtReserveMemAddress(void** address, std::size_t size, std::size_t /*alignment*/, void* /*wanted*/,
                           std::uint64_t /*flags*/) {
  static std::atomic<std::uintptr_t> next{0x3000'0000'0000};
  if (address == nullptr || size == 0) return invalid_parameter;
  *address = pointer_to(next.fetch_add(hal::round_to_pages(size, PageType::giant)));
  return ok;
}

Status rtReleaseMemAddress(void* address) { return address == nullptr ? invalid_parameter : ok; }

Status rtMapMem(void* address, std::size_t size, std::size_t offset, MemHandle handle, std::uint64_t flags) {
  return from_hal(hal::halMemMap(address, size, offset, hal_handle(handle), flags));
}

Status rtUnmapMem(void* address) { return from_hal(hal::halMemUnmap(address)); }

Status rtMemRetainAllocationHandle(void* address, MemHandle* handle) {
  return from_hal(hal::halMemRetainAllocationHandle(hal_handle_out(handle), address));
}

Status rtMemImportFromShareableHandle(std::uint64_t shared, std::int32_t device, MemHandle* handle) {
  std::uint32_t logic_id = 0;
  if (const Status status = to_logic_id(device, logic_id); status != ok) return status;
  return from_hal(hal::halMemImportFromShareableHandle(shared, logic_id, hal_handle_out(handle)));
}

Status rtIpcOpenMemory(void** address, const char* key) {
  std::uint32_t logic_id = 0;
  if (const Status status = current_logic_id(logic_id); status != ok) return status;
  return from_hal(hal::halShmemOpenHandleByDevId(logic_id, key, reinterpret_cast<std::uint64_t*>(address)));
}

Status rtMemPoolCreate(MemPool* pool, const MemPoolProps* props) {
  static std::atomic<std::uintptr_t> next_id{1};
  if (pool == nullptr || props == nullptr || props->location != Location::device) return invalid_parameter;
  std::uint32_t logic_id = 0;
  if (const Status status = to_logic_id(props->device, logic_id); status != ok) return status;
  MemPool handle = pointer_to(next_id++ << pool_id_shift | logic_id);
  const hal::MemProp memory{hal::Side::device, logic_id, application, PageType::huge, hal::MemType::hbm};
  const hal::Status status =
      hal::halMemPoolCreate(pool_of(handle), {props->handle_type, memory, 0, props->max_size});
  if (status == hal::ok) *pool = handle;
  return from_hal(status);
}

Status rtMemPoolDestroy(MemPool pool) { return from_hal(hal::halMemPoolDestroy(pool_of(pool))); }

Status rtMemGetInfoEx(std::uint32_t attribute, std::size_t* free, std::size_t* total) {
  std::uint32_t logic_id = 0;
  const Status status = current_logic_id(logic_id);
  return status == ok ? memory_sizes(logic_id, attribute, free, total) : status;
}

Status rtMemGetInfo(std::size_t* free, std::size_t* total) { return rtMemGetInfoEx(memory_hbm, free, total); }
Status rtsMemGetInfo(std::uint32_t attribute, std::size_t* free, std::size_t* total) {
  return rtMemGetInfoEx(attribute, free, total);
}

}  // extern "C"
}  // namespace vnpu::cann
