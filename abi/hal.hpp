#pragma once

#include <cstddef>
#include <cstdint>

// This is the memory interface of libascend_hal.so, the lowest user-space layer of the Ascend driver. Every
// device id here is a logic id.
namespace vnpu::hal {

inline constexpr const char* library_name = "libascend_hal.so";

using Status = std::int32_t;
inline constexpr Status ok = 0;
inline constexpr Status no_device = 1;
inline constexpr Status invalid_device = 2;
inline constexpr Status invalid_value = 3;
inline constexpr Status out_of_memory = 6;
inline constexpr Status inner_error = 7;
inline constexpr Status resource_occupied = 87;
inline constexpr Status not_supported = 0xfffe;

enum class PageType : std::uint32_t { normal = 0, huge = 1, giant = 2 };

constexpr std::uint64_t page_bytes(PageType type) {
  if (type == PageType::giant) return std::uint64_t{1} << 30;
  return type == PageType::huge ? std::uint64_t{2} << 20 : std::uint64_t{4} << 10;
}

// The result saturates, so that a huge size cannot wrap around to a small one.
constexpr std::uint64_t round_to_pages(std::uint64_t bytes, PageType type) {
  const std::uint64_t mask = page_bytes(type) - 1;
  return bytes > UINT64_MAX - mask ? UINT64_MAX : (bytes + mask) & ~mask;
}

// These functions read and build the flag word of halMemAlloc.
namespace flag {

enum class Kind : std::uint32_t {
  svm = 0,
  device = 1,
  host = 2,
  dvpp = 3,
  host_agent = 4,
  reserve = 5,
  host_uva = 6,
  uvm = 7,
};
enum class Module : std::uint32_t { hccl = 3, runtime = 7, application = 33, graph_engine = 45 };

inline constexpr std::uint64_t device_mask = 0x3ff;
inline constexpr std::uint64_t hbm = std::uint64_t{1} << 14;
inline constexpr std::uint64_t huge_pages = std::uint64_t{1} << 17;
inline constexpr std::uint64_t align_512 = std::uint64_t{9} << 20;
inline constexpr std::uint64_t giant_pages = std::uint64_t{1} << 31;

constexpr std::uint32_t device_of(std::uint64_t word) {
  return static_cast<std::uint32_t>(word & device_mask);
}
constexpr Kind kind_of(std::uint64_t word) { return static_cast<Kind>((word >> 10) & 0xf); }
constexpr PageType page_type_of(std::uint64_t word) {
  if ((word & giant_pages) != 0) return PageType::giant;
  return (word & huge_pages) != 0 ? PageType::huge : PageType::normal;
}

constexpr std::uint64_t make(std::uint32_t device, Kind kind, PageType pages = PageType::normal,
                             Module module = Module::application) {
  return (device & device_mask) | static_cast<std::uint64_t>(kind) << 10 | hbm | align_512 |
         (pages == PageType::huge ? huge_pages : 0) | (pages == PageType::giant ? giant_pages : 0) |
         static_cast<std::uint64_t>(module) << 56;
}
static_assert(make(0, Kind::device, PageType::huge) == 0x2100000000924400);

}  // namespace flag

// These types of halMemGetInfo report sizes. Higher types use other members of the driver's union.
inline constexpr std::uint32_t info_ddr = 1;
inline constexpr std::uint32_t info_hbm = 2;
inline constexpr std::uint32_t info_ddr_p2p = 3;
inline constexpr std::uint32_t info_hbm_p2p = 4;

// The figures are bytes. A chip's size is total + huge_total, and the huge figures include the giant ones.
struct MemInfo {
  std::uint64_t total;
  std::uint64_t free;
  std::uint64_t huge_total;
  std::uint64_t huge_free;
  std::uint64_t giant_total;
  std::uint64_t giant_free;
  std::uint8_t other_views[216];
};
static_assert(sizeof(MemInfo) == 264 && offsetof(MemInfo, free) == 8 && offsetof(MemInfo, huge_total) == 16 &&
              offsetof(MemInfo, huge_free) == 24 && offsetof(MemInfo, giant_total) == 32 &&
              offsetof(MemInfo, giant_free) == 40);

enum class Side : std::uint32_t { host = 0, device = 1, host_numa = 2 };
enum class MemType : std::uint32_t { hbm = 0, ddr = 1, p2p_hbm = 2, p2p_ddr = 3, ts = 4 };

struct MemProp {
  Side side;
  std::uint32_t device;
  std::uint32_t module;
  PageType page_type;
  MemType mem_type;
  std::uint64_t reserved;
};
static_assert(sizeof(MemProp) == 32 && offsetof(MemProp, device) == 4 && offsetof(MemProp, module) == 8 &&
              offsetof(MemProp, page_type) == 12 && offsetof(MemProp, mem_type) == 16 &&
              offsetof(MemProp, reserved) == 24);

struct Pool {
  std::uint64_t id;
  std::uint32_t device;
};
static_assert(sizeof(Pool) == 16 && offsetof(Pool, device) == 8);

struct PoolProp {
  std::uint32_t handle_type;
  MemProp memory;
  std::uint64_t address;
  std::uint64_t max_size;
};
static_assert(sizeof(PoolProp) == 56 && offsetof(PoolProp, memory) == 8 &&
              offsetof(PoolProp, address) == 40 && offsetof(PoolProp, max_size) == 48);

struct MemHandle;    // It stands for physical pages, and is counted by reference.
struct ShareHandle;  // It names another process's pages.

// This is only the start of the driver's structure. A checkpoint closes only the host's side of a device.
struct CloseOptions {
  std::uint32_t scope;
};
inline constexpr std::uint32_t close_everything = 0;

// Whoever defines one of these exports it.
#pragma GCC visibility push(default)
extern "C" {
Status halMemAlloc(void** address, std::uint64_t size, std::uint64_t flag);
Status halMemFree(void* address);
Status halMemGetInfo(std::uint32_t device, std::uint32_t type, MemInfo* info);

Status halMemCreate(MemHandle** handle, std::size_t size, const MemProp* prop, std::uint64_t flag);
Status halMemRelease(MemHandle* handle);
Status halMemMap(void* address, std::size_t size, std::size_t offset, MemHandle* handle, std::uint64_t flag);
// This one maps pages that the owner may not touch. CANN 9.2 uses it where the driver has it.
Status halMemMapNoAccess(void* address, std::size_t size, std::size_t offset, MemHandle* handle,
                         std::uint64_t flag);
Status halMemUnmap(void* address);
Status halMemRetainAllocationHandle(MemHandle** handle, void* address);

Status halMemImportFromShareableHandle(std::uint64_t shared, std::uint32_t device, MemHandle** handle);
Status halMemImportFromShareableHandleV2(std::uint32_t type, ShareHandle* shared, std::uint32_t device,
                                         MemHandle** handle);
Status halShmemOpenHandle(const char* name, std::uint64_t* address);
Status halShmemOpenHandleByDevId(std::uint32_t device, const char* name, std::uint64_t* address);
Status halShmemOpenHandleV2(std::uint32_t device, const char* name, std::uint64_t* address,
                            std::uint64_t flag);

Status halMemPoolCreate(Pool pool, PoolProp prop);
Status halMemPoolDestroy(Pool pool);

// The first two functions drop the process's blocks on the device, with no halMemFree for each. Older drivers
// have only the second.
Status halDeviceClose(std::uint32_t device, CloseOptions* options);
Status drvMemDeviceClose(std::uint32_t device);
Status drvDeviceClose(std::uint32_t device);

Status drvDeviceGetPhyIdByIndex(std::uint32_t logic_id, std::uint32_t* physical_id);
Status drvDeviceGetIndexByPhyId(std::uint32_t physical_id, std::uint32_t* logic_id);
}
#pragma GCC visibility pop

}  // namespace vnpu::hal
