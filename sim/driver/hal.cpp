// This is libascend_hal.so. It only counts device memory: addresses are unique, but nothing is behind them.
#include "abi/hal.hpp"

#include <sys/mman.h>

#include <map>
#include <optional>
#include <vector>

#include "sim/driver/channel.hpp"
#include "sim/driver/process_state.hpp"

namespace vnpu::hal {
namespace {

using sim::call_driver;

// A charge is the memory that something takes on a device. Host memory and imports take none.
struct Charge {
  std::uint32_t device = 0;
  std::uint64_t bytes = 0;
};

struct Block {
  Charge charge;
  std::size_t host_bytes = 0;
};

struct Physical {
  Charge charge;
  std::uint64_t size = 0;
  int handles = 1;
  int mappings = 0;
};

struct Heap {
  std::map<void*, Block> blocks;
  std::map<MemHandle*, Physical> physicals;
  std::map<void*, MemHandle*> mappings;
  std::map<std::pair<std::uint64_t, std::uint32_t>, Charge> pools;
  // A freed address or handle is the next to be given out, as an allocator would have it.
  std::multimap<std::uint64_t, void*> freed_by_size;
  std::uintptr_t next_address = 0x12c0'0000'0000;

  void* new_address(std::uint64_t size) {
    if (auto reused = freed_by_size.extract(size)) return reused.mapped();
    next_address += size;
    return reinterpret_cast<void*>(next_address - size);
  }
  void after_fork() { *this = {.next_address = next_address}; }
};
using LockedHeap = sim::Locked<Heap>;

constexpr std::uint64_t handle_spacing = 512;

[[gnu::constructor]] void guard_heap() { LockedHeap::guard_forks(); }

Status settle(const char* function, Charge charge) {
  return charge.bytes == 0 ? ok
                           : call_driver(function, {charge.device, static_cast<std::int64_t>(charge.bytes)});
}

Status allocate_on_host(void** address, std::uint64_t size) {
  void* memory =
      ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return out_of_memory;
  LockedHeap()->blocks[memory] = {.host_bytes = size};
  *address = memory;
  return ok;
}

MemHandle* add_physical(Charge charge, std::uint64_t size) {
  const LockedHeap heap;
  auto* handle = static_cast<MemHandle*>(heap->new_address(handle_spacing));
  heap->physicals[handle] = {charge, size};
  return handle;
}

// The pages go with the last handle and mapping. Returns what that frees.
Charge drop_if_unreferenced(Heap& heap, MemHandle* handle) {
  const Physical physical = heap.physicals[handle];
  if (physical.handles != 0 || physical.mappings != 0) return {};
  heap.physicals.erase(handle);
  heap.freed_by_size.emplace(handle_spacing, handle);
  return physical.charge;
}

Status require_device(std::uint32_t device) { return call_driver("drvDeviceGetPhyIdByIndex", {device}); }

Status import_handle(bool named, std::uint32_t device, MemHandle** handle) {
  if (!named || handle == nullptr) return invalid_value;
  if (const Status status = require_device(device); status != ok) return status;
  *handle = add_physical({}, UINT64_MAX);
  return ok;
}

Status open_shared(std::uint32_t device, const char* name, std::uint64_t* address) {
  if (name == nullptr || address == nullptr) return invalid_value;
  if (const Status status = require_device(device); status != ok) return status;
  *address = reinterpret_cast<std::uintptr_t>(LockedHeap()->new_address(page_bytes(PageType::huge)));
  return ok;
}

std::uint64_t drop_blocks(Heap& heap, std::uint32_t device) {
  std::uint64_t bytes = 0;
  std::erase_if(heap.blocks, [&](const auto& entry) {
    const Charge charge = entry.second.charge;
    if (charge.bytes == 0 || charge.device != device) return false;
    bytes += charge.bytes;
    heap.freed_by_size.emplace(charge.bytes, entry.first);
    return true;
  });
  return bytes;
}

Status close_device(const char* function, std::uint32_t device) {
  const std::uint64_t bytes = drop_blocks(*LockedHeap(), device);
  return call_driver(function, {device, static_cast<std::int64_t>(bytes)});
}

}  // namespace

extern "C" {

Status halMemAlloc(void** address, std::uint64_t size, std::uint64_t word) {
  using flag::Kind;
  const Kind kind = flag::kind_of(word);
  if (address == nullptr || size == 0 || kind > Kind::uvm) return invalid_value;
  if (kind != Kind::svm && kind != Kind::device && kind != Kind::dvpp) return allocate_on_host(address, size);
  const Charge charge{flag::device_of(word), round_to_pages(size, flag::page_type_of(word))};
  if (const Status status = settle("halMemAlloc", charge); status != ok) return status;
  const LockedHeap heap;
  *address = heap->new_address(charge.bytes);
  heap->blocks[*address] = {charge};
  return ok;
}

Status halMemFree(void* address) {
  auto entry = LockedHeap()->blocks.extract(address);
  if (!entry) return invalid_value;
  const Block block = entry.mapped();
  if (block.host_bytes != 0) return ::munmap(address, block.host_bytes) == 0 ? ok : inner_error;
  const Status status = settle("halMemFree", block.charge);
  const LockedHeap heap;
  if (status == ok) {
    heap->freed_by_size.emplace(block.charge.bytes, address);
  } else {
    heap->blocks.insert(std::move(entry));
  }
  return status;
}

Status halMemGetInfo(std::uint32_t device, std::uint32_t type, MemInfo* info) {
  return info == nullptr ? invalid_value : sim::query_driver("halMemGetInfo", {device, type}, *info);
}

Status halMemCreate(MemHandle** handle, std::size_t size, const MemProp* prop, std::uint64_t /*flag*/) {
  if (handle == nullptr || prop == nullptr || size == 0 || prop->page_type > PageType::giant)
    return invalid_value;
  const std::uint64_t bytes = round_to_pages(size, prop->page_type);
  const Charge charge{prop->device, prop->side == Side::device ? bytes : 0};
  if (const Status status = settle("halMemCreate", charge); status != ok) return status;
  *handle = add_physical(charge, bytes);
  return ok;
}

Status halMemRelease(MemHandle* handle) {
  Charge freed;
  {
    const LockedHeap heap;
    const auto physical = heap->physicals.find(handle);
    if (physical == heap->physicals.end() || physical->second.handles == 0) return invalid_value;
    --physical->second.handles;
    freed = drop_if_unreferenced(*heap, handle);
  }
  return settle("halMemRelease", freed);
}

Status halMemMap(void* address, std::size_t size, std::size_t offset, MemHandle* handle,
                 std::uint64_t /*flag*/) {
  const LockedHeap heap;
  const auto physical = heap->physicals.find(handle);
  if (address == nullptr || physical == heap->physicals.end() || size > physical->second.size ||
      offset > physical->second.size - size || !heap->mappings.emplace(address, handle).second) {
    return invalid_value;
  }
  ++physical->second.mappings;
  return ok;
}

Status halMemMapNoAccess(void* address, std::size_t size, std::size_t offset, MemHandle* handle,
                         std::uint64_t flag) {
  return halMemMap(address, size, offset, handle, flag);
}

Status halMemUnmap(void* address) {
  Charge freed;
  {
    const LockedHeap heap;
    const auto mapping = heap->mappings.extract(address);
    if (!mapping) return invalid_value;
    --heap->physicals[mapping.mapped()].mappings;
    freed = drop_if_unreferenced(*heap, mapping.mapped());
  }
  return settle("halMemUnmap", freed);
}

Status halMemRetainAllocationHandle(MemHandle** handle, void* address) {
  const LockedHeap heap;
  const auto mapping = heap->mappings.find(address);
  if (handle == nullptr || mapping == heap->mappings.end()) return invalid_value;
  ++heap->physicals[mapping->second].handles;
  *handle = mapping->second;
  return ok;
}

Status halMemImportFromShareableHandle(std::uint64_t shared, std::uint32_t device, MemHandle** handle) {
  return import_handle(shared != 0, device, handle);
}

Status halMemImportFromShareableHandleV2(std::uint32_t /*type*/, ShareHandle* shared, std::uint32_t device,
                                         MemHandle** handle) {
  return import_handle(shared != nullptr, device, handle);
}

Status halShmemOpenHandle(const char* name, std::uint64_t* address) { return open_shared(0, name, address); }

Status halShmemOpenHandleByDevId(std::uint32_t device, const char* name, std::uint64_t* address) {
  return open_shared(device, name, address);
}

Status halShmemOpenHandleV2(std::uint32_t device, const char* name, std::uint64_t* address,
                            std::uint64_t /*flag*/) {
  return open_shared(device, name, address);
}

// The chip itself allocates from a pool, unseen by the host, so a pool counts as full from the start.
Status halMemPoolCreate(Pool pool, PoolProp prop) {
  if (prop.max_size == 0 || LockedHeap()->pools.contains({pool.id, pool.device})) return invalid_value;
  const Charge charge{pool.device, round_to_pages(prop.max_size, prop.memory.page_type)};
  const Status status = settle("halMemPoolCreate", charge);
  if (status == ok) LockedHeap()->pools[{pool.id, pool.device}] = charge;
  return status;
}

Status halMemPoolDestroy(Pool pool) {
  const auto entry = LockedHeap()->pools.extract({pool.id, pool.device});
  return entry ? settle("halMemPoolDestroy", entry.mapped()) : invalid_value;
}

Status halDeviceClose(std::uint32_t device, CloseOptions* options) {
  if (options != nullptr && options->scope != close_everything) return require_device(device);

  return close_device("halDeviceClose", device);
}
Status drvMemDeviceClose(std::uint32_t device) { return close_device("drvMemDeviceClose", device); }

Status drvDeviceGetPhyIdByIndex(std::uint32_t logic_id, std::uint32_t* physical_id) {
  return physical_id == nullptr ? invalid_value
                                : sim::query_driver("drvDeviceGetPhyIdByIndex", {logic_id}, *physical_id);
}

Status drvDeviceGetIndexByPhyId(std::uint32_t physical_id, std::uint32_t* logic_id) {
  return logic_id == nullptr ? invalid_value
                             : sim::query_driver("drvDeviceGetIndexByPhyId", {physical_id}, *logic_id);
}

}  // extern "C"
}  // namespace vnpu::hal

namespace vnpu::sim {

extern "C" hal::Status halDeviceOpen(std::uint32_t device, void* /*options*/, void* /*result*/) {
  return call_driver("halDeviceOpen", {device});
}

extern "C" hal::Status drvGetDevNum(std::uint32_t* count) {
  return count == nullptr ? hal::invalid_value : query_driver("drvGetDevNum", {}, *count);
}

}  // namespace vnpu::sim
