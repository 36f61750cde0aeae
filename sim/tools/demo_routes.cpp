#include "sim/tools/demo_steps.hpp"

namespace vnpu::demo {
namespace {

using namespace cann;

// As vLLM's sleep mode does it. The mapping keeps the pages, so unmapping frees them.
Status map_physical(void** block, std::size_t size, std::uint32_t device) {
  const PhysicalMemProp prop{.attribute = memory_hbm_huge, .device = device, .location = Location::device};
  MemHandle handle = nullptr;
  Status status = aclrtMallocPhysical(&handle, size, &prop, 0);
  if (status == ok) status = aclrtReserveMemAddress(block, size, 0, nullptr, 0);
  if (status == ok) status = aclrtMapMem(*block, size, 0, handle, 0);
  return status == ok ? aclrtFreePhysical(handle) : status;
}

Status unmap_physical(void* block) {
  const Status status = aclrtUnmapMem(block);
  return status == ok ? aclrtReleaseMemAddress(block) : status;
}

Status create_pool(void** block, std::size_t size, std::uint32_t device) {
  const MemPoolProps props{.device = device, .location = Location::device, .max_size = size};
  return aclrtMemPoolCreate(block, &props);
}

template <auto Function, auto... Rest>
Status take_with(void** block, std::size_t size, std::uint32_t /*device*/) {
  return Function(block, size, Rest...);
}

constexpr Route routes[] = {{"aligned", take_with<aclrtMallocAlign32, huge_first>, aclrtFree},
                            {"padded", take_with<aclrtMalloc, huge_first>, aclrtFree},
                            {"cached", take_with<aclrtMallocCached, huge_first>, aclrtFree},
                            {"config", take_with<aclrtMallocWithCfg, huge_first, nullptr>, aclrtFree},
                            {"giant", take_with<aclrtMalloc, giant_only>, aclrtFree},
                            {"managed", take_with<aclrtMemAllocManaged, 0U>, aclrtFree},
                            {"dvpp", take_with<acldvppMalloc>, acldvppFree},
                            {"physical", map_physical, unmap_physical},
                            {"pool", create_pool, aclrtMemPoolDestroy},
                            {"host", take_with<aclrtMallocHost>, aclrtFreeHost}};

}  // namespace

const Route& parse_route(const std::string& word) {
  for (const Route& route : routes) {
    if (word == route.name) return route;
  }
  refuse_word(word, "aligned, padded, cached, config, giant, managed, dvpp, physical, pool or host");
}

}  // namespace vnpu::demo
