// The HAL is the one boundary that every version of CANN crosses through the dynamic loader.
// No lock is held while the driver runs: it calls these functions itself.

#include "abi/hal.hpp"
#include "libvnpu/common/next_symbol.hpp"
#include "libvnpu/memory/limited_view.hpp"
#include "libvnpu/memory/process_state.hpp"

namespace vnpu::hal {
namespace {

using limiter::Charge;
using limiter::holdings;
using limiter::quota;
using Counted = limiter::Holdings::Kind;

VNPU_NEXT_SYMBOL(hal, halMemAlloc);
VNPU_NEXT_SYMBOL(hal, halMemFree);
VNPU_NEXT_SYMBOL(hal, halMemGetInfo);
VNPU_NEXT_SYMBOL(hal, halMemCreate);
VNPU_NEXT_SYMBOL(hal, halMemRelease);
VNPU_NEXT_SYMBOL(hal, halMemMap);
VNPU_NEXT_SYMBOL(hal, halMemMapNoAccess);
VNPU_NEXT_SYMBOL(hal, halMemUnmap);
VNPU_NEXT_SYMBOL(hal, halMemRetainAllocationHandle);
VNPU_NEXT_SYMBOL(hal, halMemPoolCreate);
VNPU_NEXT_SYMBOL(hal, halMemPoolDestroy);
VNPU_NEXT_SYMBOL(hal, halDeviceClose);
VNPU_NEXT_SYMBOL(hal, drvDeviceClose);
VNPU_NEXT_SYMBOL(hal, drvMemDeviceClose);
VNPU_NEXT_SYMBOL(hal, drvDeviceGetPhyIdByIndex);

// The driver retains and releases a handle while it maps or unmaps it. Those references are its own.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool driver_is_mapping = false;

std::uint64_t name_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
std::uint64_t name_of(Pool pool) { return pool.id ^ (std::uint64_t{pool.device} << 54); }

// Managed memory is charged to the device in its flag, which reads as device 0 if CANN names none. A kind of
// memory that we do not know is charged too.
bool takes_device_memory(flag::Kind kind) {
  using enum flag::Kind;
  return kind != host && kind != host_agent && kind != host_uva && kind != reserve;
}

bool takes_device_memory(Side side) { return side != Side::host && side != Side::host_numa; }

Status charge_device(std::uint32_t logic_id, std::uint64_t bytes, Charge& charge) {
  auto account = quota.account_of(logic_id);
  if (!account) [[unlikely]] {
    std::uint32_t physical_id = 0;
    if (const Status status = real_drvDeviceGetPhyIdByIndex(logic_id, &physical_id); status != ok)
      return status;
    account = quota.bind(logic_id, physical_id);
  }
  const auto reserved = account ? quota.reserve(*account, bytes) : std::nullopt;
  if (!reserved) return out_of_memory;
  charge = *reserved;
  return ok;
}

// Charges first, so that the limit holds at every instant, and undoes everything if a later step fails.
template <typename Allocate, typename Record, typename Free>
Status allocate_within_limit(std::uint32_t logic_id, std::uint64_t bytes, Allocate allocate, Record record,
                             Free free) {
  Charge charge;
  Status status = charge_device(logic_id, bytes, charge);
  if (status == ok) status = allocate();
  if (status == ok && !record(charge)) {
    quota.report(limiter::Fault::no_host_memory);
    if (free() != ok) return out_of_memory;
    status = out_of_memory;
  }
  if (status != ok) quota.release(charge);
  return status;
}

template <typename Drop>
Status drop_reference(Counted kind, std::uint64_t name, Drop drop) {
  const auto dropped = holdings.drop_reference(kind, name);
  const Status status = drop();
  if (status == ok) {
    quota.release(dropped.last_charge);
  } else {
    holdings.undo_drop(kind, name, dropped);
  }
  return status;
}

template <typename Call>
Status while_mapping(Call call) {
  const bool outer = driver_is_mapping;
  driver_is_mapping = true;
  const Status status = call();
  driver_is_mapping = outer;
  return status;
}

// A mapping keeps its pages alive after their handle has been released, so it counts as a reference.
template <typename Map>
Status map_pages(void* address, MemHandle* handle, Map map) {
  const Status status = while_mapping(map);
  if (status != ok) return status;
  if (holdings.add_reference(Counted::handle, name_of(handle))) {
    holdings.add_mapping(name_of(address), name_of(handle));
  } else {
    // These pages are imported or on the host. An earlier mapping at this address may have gone with a reset,
    // and must not stand for them.
    static_cast<void>(holdings.take_mapping(name_of(address)));
  }
  return ok;
}

// Physical pages and pools stay charged: nothing says that closing a device frees them.
template <typename Close>
Status close_device(std::uint32_t logic_id, Close close) {
  const auto account = quota.account_of(logic_id);
  if (!account) return close();
  const std::uint16_t next_opening = holdings.begin_close(*account);
  const Status status = close();
  if (status == ok) holdings.finish_close(*account, next_opening);
  return status;
}

// CANN takes our export of halDeviceClose as proof of a newer driver. With an older driver, it would have
// made these two calls.
Status close_on_older_driver(std::uint32_t device) {
  const Status status = real_drvDeviceClose(device);
  return status != ok ? status : real_drvMemDeviceClose(device);
}

}  // namespace

Status halMemAlloc(void** address, std::uint64_t size, std::uint64_t flag) {
  const auto allocate = [&] { return real_halMemAlloc(address, size, flag); };
  if (address == nullptr || !takes_device_memory(flag::kind_of(flag))) return allocate();
  return allocate_within_limit(
      flag::device_of(flag), round_to_pages(size, flag::page_type_of(flag)), allocate,
      [&](Charge charge) { return holdings.add_block(name_of(*address), charge); },
      [&] { return real_halMemFree(*address); });
}

Status halMemFree(void* address) {
  const Charge charge = holdings.take_block(name_of(address));
  const Status status = real_halMemFree(address);
  if (status == ok) {
    quota.release(charge);
  } else {
    static_cast<void>(holdings.add_block(name_of(address), charge));
  }
  return status;
}

Status halMemCreate(MemHandle** handle, std::size_t size, const MemProp* prop, std::uint64_t flag) {
  const auto create = [&] { return real_halMemCreate(handle, size, prop, flag); };
  if (handle == nullptr || prop == nullptr || !takes_device_memory(prop->side)) return create();
  return allocate_within_limit(
      prop->device, round_to_pages(size, prop->page_type), create,
      [&](Charge charge) { return holdings.add_counted(Counted::handle, name_of(*handle), charge); },
      [&] { return real_halMemRelease(*handle); });
}

Status halMemRelease(MemHandle* handle) {
  const auto release = [&] { return real_halMemRelease(handle); };
  return driver_is_mapping ? release() : drop_reference(Counted::handle, name_of(handle), release);
}

Status halMemRetainAllocationHandle(MemHandle** handle, void* address) {
  const Status status = real_halMemRetainAllocationHandle(handle, address);
  if (status == ok && !driver_is_mapping) holdings.add_reference(Counted::handle, name_of(*handle));
  return status;
}

Status halMemMap(void* address, std::size_t size, std::size_t offset, MemHandle* handle, std::uint64_t flag) {
  return map_pages(address, handle, [&] { return real_halMemMap(address, size, offset, handle, flag); });
}

Status halMemMapNoAccess(void* address, std::size_t size, std::size_t offset, MemHandle* handle,
                         std::uint64_t flag) {
  return map_pages(address, handle,
                   [&] { return real_halMemMapNoAccess(address, size, offset, handle, flag); });
}

Status halMemUnmap(void* address) {
  const auto unmap = [&] { return while_mapping([&] { return real_halMemUnmap(address); }); };
  const auto handle = holdings.take_mapping(name_of(address));
  if (!handle) return unmap();
  const Status status = drop_reference(Counted::handle, *handle, unmap);
  if (status != ok) holdings.add_mapping(name_of(address), *handle);
  return status;
}

// The device allocates from a pool where the host cannot see it, so a pool costs the most it may ever hold.
Status halMemPoolCreate(Pool pool, PoolProp prop) {
  const auto create = [&] { return real_halMemPoolCreate(pool, prop); };
  if (!takes_device_memory(prop.memory.side)) return create();
  const std::uint64_t bytes =
      prop.max_size == 0 ? UINT64_MAX : round_to_pages(prop.max_size, prop.memory.page_type);
  return allocate_within_limit(
      pool.device, bytes, create,
      [&](Charge charge) { return holdings.add_counted(Counted::pool, name_of(pool), charge); },
      [&] { return real_halMemPoolDestroy(pool); });
}

Status halMemPoolDestroy(Pool pool) {
  return drop_reference(Counted::pool, name_of(pool), [&] { return real_halMemPoolDestroy(pool); });
}

Status halDeviceClose(std::uint32_t device, CloseOptions* options) {
  if (options != nullptr && options->scope != close_everything) return real_halDeviceClose(device, options);
  return close_device(device, [&] {
    return real_halDeviceClose.get() != nullptr ? real_halDeviceClose(device, options)
                                                : close_on_older_driver(device);
  });
}

Status drvMemDeviceClose(std::uint32_t device) {
  return close_device(device, [&] { return real_drvMemDeviceClose(device); });
}

Status halMemGetInfo(std::uint32_t device, std::uint32_t type, MemInfo* info) {
  Status status = real_halMemGetInfo(device, type, info);
  if (status != ok || type < info_ddr || type > info_hbm_p2p) return status;
  std::uint32_t physical_id = 0;
  status = real_drvDeviceGetPhyIdByIndex(device, &physical_id);
  if (status == ok) limiter::show_allowance(quota.allowance(physical_id), *info);
  return status;
}

}  // namespace vnpu::hal
