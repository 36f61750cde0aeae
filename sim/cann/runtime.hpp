// Shared by the files of libruntime.so and by the AscendCL layer above it.
#pragma once

#include "abi/cann.hpp"
#include "abi/hal.hpp"
#include "sim/machine/models.hpp"

namespace vnpu::cann {

// Bits of rtMalloc's type.
inline constexpr std::uint32_t type_huge_first = 0x400;
inline constexpr std::uint32_t type_huge_only = 0x800;
inline constexpr std::uint32_t type_normal_only = 0x1000;
inline constexpr std::uint32_t type_giant_only = 0x10000;

// The flag of a managed allocation that asks for unified memory, which belongs to no device.
inline constexpr std::uint32_t managed_attach_global = 1;

// An AscendCL policy has P2P forms from 3 on, and bandwidth hints in its high bits.
constexpr std::uint32_t type_of_policy(std::uint32_t policy) {
  constexpr std::uint32_t types[] = {type_huge_first, type_huge_only, type_normal_only};
  return (policy & 0xff) >= giant_only ? type_giant_only : types[(policy & 0xff) % 3];
}

// How often a refused allocation is tried. This is where the two releases differ in code.
extern const int allocation_rounds;

[[nodiscard]] Status from_hal(hal::Status status);
[[nodiscard]] Status to_logic_id(std::int64_t user_id, std::uint32_t& logic_id);
[[nodiscard]] Status current_logic_id(std::uint32_t& logic_id);
[[nodiscard]] sim::Family chip_family();
[[nodiscard]] Status memory_sizes(std::uint32_t logic_id, std::uint32_t attribute, std::size_t* free,
                                  std::size_t* total);

// Queues the Kernel that `args` points to, or a graph.
[[nodiscard]] Status launch(const void* args, Stream stream);
[[nodiscard]] Status replay(Model model, Stream stream);
[[nodiscard]] Status replay_and_wait(Model model, Stream stream);
void destroy_streams_on(std::uint32_t logic_id);
void destroy_events_on(std::uint32_t logic_id);

#pragma GCC visibility push(default)
extern "C" {
Status rtGetSocVersion(char* name, std::uint32_t size);
Status rtReserveMemAddress(void** address, std::size_t size, std::size_t alignment, void* wanted,
                           std::uint64_t flags);
Status rtReleaseMemAddress(void* address);
Status rtMemImportFromShareableHandle(std::uint64_t shared, std::int32_t device, MemHandle* handle);
Status rtIpcOpenMemory(void** address, const char* key);
Status rtMemPoolCreate(MemPool* pool, const MemPoolProps* props);
Status rtMemPoolDestroy(MemPool pool);
}
#pragma GCC visibility pop

}  // namespace vnpu::cann
