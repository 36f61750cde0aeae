#include <map>
#include <mutex>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
#include "abi/dcmi.hpp"
#pragma GCC visibility pop
#include "abi/hal.hpp"
#include "tests/unit/libvnpu/fake/fake_stack.hpp"

fake::State& fake::state() {
  static State instance;
  return instance;
}

int fake::close_device() {
  const int status = state().next_failure.exchange(0);
  if (status == 0) ++state().device_closes;
  return status;
}

namespace vnpu::hal {
namespace {

std::mutex names_mutex;
std::uintptr_t last_name = 0x1000'0000'0000;
// A name is given out again at once, as an allocator would.
std::vector<void*> free_names;
std::map<void*, int> references;
std::map<void*, void*> mappings;

Status take_failure() { return fake::state().next_failure.exchange(0); }

Status make_name(void** name) {
  if (const Status status = take_failure(); status != ok) return status;
  const std::lock_guard lock(names_mutex);
  if (free_names.empty()) free_names.push_back(reinterpret_cast<void*>(last_name += 4096));
  *name = free_names.back();
  free_names.pop_back();
  references[*name] = 1;
  return ok;
}

Status change_references(void* name, int change) {
  if (const Status status = take_failure(); status != ok) return status;
  const std::lock_guard lock(names_mutex);
  const auto found = references.find(name);
  if (found == references.end() || found->second == 0) return invalid_value;
  found->second += change;
  if (found->second == 0) free_names.push_back(name);
  return ok;
}

Status map_name(void* address, MemHandle* handle) {
  const Status status = change_references(handle, +1);
  const std::lock_guard lock(names_mutex);
  if (status == ok) mappings[address] = handle;
  return status;
}

}  // namespace

Status halMemAlloc(void** address, std::uint64_t, std::uint64_t) { return make_name(address); }
Status halMemFree(void* address) { return change_references(address, -1); }
Status halMemRelease(MemHandle* handle) { return change_references(handle, -1); }

Status halMemCreate(MemHandle** handle, std::size_t, const MemProp*, std::uint64_t) {
  return make_name(reinterpret_cast<void**>(handle));
}

Status halMemImportFromShareableHandle(std::uint64_t, std::uint32_t, MemHandle** handle) {
  return make_name(reinterpret_cast<void**>(handle));
}

Status halMemMap(void* address, std::size_t, std::size_t, MemHandle* handle, std::uint64_t) {
  return map_name(address, handle);
}

Status halMemMapNoAccess(void* address, std::size_t, std::size_t, MemHandle* handle, std::uint64_t) {
  return map_name(address, handle);
}

Status halMemRetainAllocationHandle(MemHandle** handle, void* address) {
  {
    const std::lock_guard lock(names_mutex);
    *handle = static_cast<MemHandle*>(mappings[address]);
  }
  return change_references(*handle, +1);
}

// Like the real one, it goes through the public functions, which a preloaded library sees.
Status halMemUnmap(void* address) {
  MemHandle* handle = nullptr;
  if (const Status status = halMemRetainAllocationHandle(&handle, address); status != ok) return status;
  change_references(handle, -1);
  return halMemRelease(handle);
}

Status halMemPoolCreate(Pool, PoolProp) { return take_failure(); }
Status halMemPoolDestroy(Pool) { return take_failure(); }
Status drvDeviceClose(std::uint32_t) { return fake::close_device(); }
Status drvMemDeviceClose(std::uint32_t) { return take_failure(); }

Status halMemGetInfo(std::uint32_t, std::uint32_t, MemInfo* info) {
  const std::uint64_t free = fake::state().free_bytes;
  *info = {.total = fake::chip_bytes / 4,
           .free = free / 4,
           .huge_total = fake::chip_bytes / 4 * 3,
           .huge_free = free / 4 * 3,
           .giant_total = fake::chip_bytes / 2,
           .giant_free = free / 2};
  return ok;
}

Status drvDeviceGetPhyIdByIndex(std::uint32_t logic_id, std::uint32_t* physical_id) {
  *physical_id = 2 + 3 * logic_id;
  return logic_id < fake::device_count ? ok : invalid_device;
}

}  // namespace vnpu::hal

namespace vnpu::dcmi {

int dcmi_get_device_logic_id(int* logic, int card, int) {
  *logic = card - fake::first_card;
  return kOk;
}

int dcmi_get_device_phyid_from_logicid(std::uint32_t logic, std::uint32_t* physical) {
  return hal::drvDeviceGetPhyIdByIndex(logic, physical);
}

int dcmiv2_get_chip_phy_id_by_dev_id(int dev, std::uint32_t* physical) {
  return hal::drvDeviceGetPhyIdByIndex(dev, physical);
}

int dcmiv2_get_device_hbm_info(int, HbmInfo* info) {
  *info = {.memory_size = fake::chip_bytes >> 20,
           .memory_usage = (fake::chip_bytes - fake::state().free_bytes) >> 20};
  return kOk;
}

int dcmi_get_device_hbm_info(int card, int, HbmInfo* info) {
  return dcmiv2_get_device_hbm_info(card - fake::first_card, info);
}

int dcmi_get_device_memory_info_v3(int, int, MemoryInfo* info) {
  *info = {.memory_size = fake::chip_bytes >> 20,
           .memory_available = fake::state().free_bytes >> 20,
           .hugepagesize = 2048,
           .hugepages_total = fake::chip_bytes >> 21,
           .hugepages_free = fake::state().free_bytes >> 21};
  return kOk;
}

}  // namespace vnpu::dcmi
