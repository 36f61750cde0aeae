// These are the memory queries of libdrvdsmi_host.so, the layer below DCMI, on LP64. Every device id here is
// a logic id, and the functions return the HAL's codes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "abi/dcmi.hpp"
#include "abi/hal.hpp"

namespace vnpu::dsmi {

inline constexpr const char* library_name = "libdrvdsmi_host.so";

// The layout is DCMI's, but the sizes are in KiB.
struct HbmInfo : dcmi::HbmInfo {};

// This structure describes DDR. Its sizes are in KiB.
struct MemoryInfoV2 {
  std::uint64_t memory_size;
  std::uint64_t memory_available;
  std::uint32_t freq;
  std::uint64_t hugepagesize;
  std::uint64_t hugepages_total;
  std::uint64_t hugepages_free;
  std::uint8_t reserved[32];
};

// This structure describes DDR. Its size is in MiB on the 310 and 310B, and in KiB on other chips.
struct MemoryInfo {
  std::uint64_t memory_size;
  std::uint32_t freq;
  std::uint32_t utilization;
};

// The 950 reports its HBM through dsmi_get_device_info, with these commands. The sizes are in KiB.
inline constexpr int main_command_memory = 9;
inline constexpr std::uint32_t sub_command_hbm = 35;
struct HbmSizes {
  std::uint32_t total;
  std::uint32_t used;
  std::uint8_t reserved[56];
};

// Whoever defines one of these exports it.
#pragma GCC visibility push(default)
extern "C" {
hal::Status dsmi_get_phyid_from_logicid(std::uint32_t logic_id, std::uint32_t* physical_id);
hal::Status dsmi_get_hbm_info(int device, HbmInfo* info);
hal::Status dsmi_get_memory_info(int device, MemoryInfo* info);
hal::Status dsmi_get_memory_info_v2(int device, MemoryInfoV2* info);
// The rates have the numbers of dcmi::Rate.
hal::Status dsmi_get_device_utilization_rate(int device, int rate, std::uint32_t* percent);
hal::Status dsmi_get_device_info(std::uint32_t device, int main_command, std::uint32_t sub_command,
                                 void* buffer, std::uint32_t* size);
}
#pragma GCC visibility pop

}  // namespace vnpu::dsmi
