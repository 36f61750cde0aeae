// This is libdrvdsmi_host.so. Each function sends its arguments to the daemon under its own name.
#include "abi/dsmi.hpp"

#include "sim/driver/channel.hpp"

namespace vnpu::dsmi {
namespace {

template <typename T>
hal::Status query_dsmi(const char* function, const std::array<std::int64_t, 5>& args, T* result) {
  return result == nullptr ? hal::invalid_value : sim::query_driver(function, args, *result);
}

}  // namespace

hal::Status dsmi_get_phyid_from_logicid(std::uint32_t logic_id, std::uint32_t* physical_id) {
  return hal::drvDeviceGetPhyIdByIndex(logic_id, physical_id);
}

hal::Status dsmi_get_hbm_info(int device, HbmInfo* info) { return query_dsmi(__func__, {device}, info); }

hal::Status dsmi_get_memory_info(int device, MemoryInfo* info) {
  return query_dsmi(__func__, {device}, info);
}

hal::Status dsmi_get_memory_info_v2(int device, MemoryInfoV2* info) {
  return query_dsmi(__func__, {device}, info);
}

hal::Status dsmi_get_device_utilization_rate(int device, int rate, std::uint32_t* percent) {
  return query_dsmi(__func__, {device, 0, rate}, percent);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the driver chose the signature.
hal::Status dsmi_get_device_info(std::uint32_t device, int main_command, std::uint32_t sub_command,
                                 void* buffer, std::uint32_t* size) {
  if (size == nullptr || *size < sizeof(HbmSizes)) return hal::invalid_value;
  return query_dsmi(__func__, {device, main_command, sub_command}, static_cast<HbmSizes*>(buffer));
}

}  // namespace vnpu::dsmi
