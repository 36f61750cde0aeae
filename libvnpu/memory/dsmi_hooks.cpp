// DCMI reads its memory figures from DSMI through the dynamic loader. These hooks therefore also reach
// callers that pass by the DCMI hooks: an npu-smi that contains DCMI, and Python's ctypes on a handle of
// libdcmi.so.

#include "abi/dsmi.hpp"
#include "libvnpu/common/next_symbol.hpp"
#include "libvnpu/memory/limited_view.hpp"
#include "libvnpu/memory/process_state.hpp"

namespace vnpu::dsmi {
namespace {

VNPU_NEXT_SYMBOL(dsmi, dsmi_get_phyid_from_logicid);
VNPU_NEXT_SYMBOL(dsmi, dsmi_get_hbm_info);
VNPU_NEXT_SYMBOL(dsmi, dsmi_get_memory_info);
VNPU_NEXT_SYMBOL(dsmi, dsmi_get_memory_info_v2);
VNPU_NEXT_SYMBOL(dsmi, dsmi_get_device_utilization_rate);
VNPU_NEXT_SYMBOL(dsmi, dsmi_get_device_info);

// `status` is the driver's answer to the query that filled `info`.
template <typename Info>
hal::Status show_limit(hal::Status status, std::uint32_t logic_id, Info* info) {
  if (status != hal::ok || limiter::inside_dcmi_hook) return status;
  std::uint32_t physical_id = 0;
  status = real_dsmi_get_phyid_from_logicid(logic_id, &physical_id);
  if (status == hal::ok) limiter::show_allowance(limiter::quota.allowance(physical_id), *info);
  return status;
}

}  // namespace

hal::Status dsmi_get_hbm_info(int device, HbmInfo* info) {
  return show_limit(real_dsmi_get_hbm_info(device, info), device, info);
}

hal::Status dsmi_get_memory_info(int device, MemoryInfo* info) {
  return show_limit(real_dsmi_get_memory_info(device, info), device, info);
}

hal::Status dsmi_get_memory_info_v2(int device, MemoryInfoV2* info) {
  return show_limit(real_dsmi_get_memory_info_v2(device, info), device, info);
}

hal::Status dsmi_get_device_utilization_rate(int device, int rate, std::uint32_t* percent) {
  hal::Status status = real_dsmi_get_device_utilization_rate(device, rate, percent);
  if (status != hal::ok || (rate != dcmi::kRateHbm && rate != dcmi::kRateDdr)) return status;
  limiter::PercentInUse in_use{*percent};
  status = show_limit(status, device, &in_use);
  *percent = in_use.percent;
  return status;
}

hal::Status dsmi_get_device_info(std::uint32_t device, int main_command, std::uint32_t sub_command,
                                 void* buffer, std::uint32_t* size) {
  const hal::Status status = real_dsmi_get_device_info(device, main_command, sub_command, buffer, size);
  if (status != hal::ok || main_command != main_command_memory || sub_command != sub_command_hbm)
    return status;
  return *size < offsetof(HbmSizes, reserved) ? status
                                              : show_limit(status, device, static_cast<HbmSizes*>(buffer));
}

}  // namespace vnpu::dsmi
