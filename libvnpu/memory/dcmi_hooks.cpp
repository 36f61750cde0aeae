// Monitoring tools read memory figures from DCMI, which does not go through the HAL. These hooks serve tools
// that link libdcmi.so, whatever that library calls below.

#include <utility>

#include "abi/dcmi.hpp"
#include "libvnpu/common/next_symbol.hpp"
#include "libvnpu/memory/limited_view.hpp"
#include "libvnpu/memory/process_state.hpp"

namespace vnpu::dcmi {
namespace {

VNPU_NEXT_SYMBOL(dcmi, dcmi_get_device_hbm_info);
VNPU_NEXT_SYMBOL(dcmi, dcmi_get_hbm_info);
VNPU_NEXT_SYMBOL(dcmi, dcmi_get_device_memory_info_v3);
VNPU_NEXT_SYMBOL(dcmi, dcmi_get_device_logic_id);
VNPU_NEXT_SYMBOL(dcmi, dcmi_get_device_phyid_from_logicid);
VNPU_NEXT_SYMBOL(dcmi, dcmiv2_get_device_hbm_info);
VNPU_NEXT_SYMBOL(dcmi, dcmiv2_get_chip_phy_id_by_dev_id);

template <typename Query, typename... Arguments>
int query_whole_chip(Query& query, Arguments... arguments) {
  const bool outer = std::exchange(limiter::inside_dcmi_hook, true);
  const int status = query(arguments...);
  limiter::inside_dcmi_hook = outer;
  return status;
}

template <typename Query, typename Info>
int query_within_limit(Query& query, int card, int device, Info* info) {
  int logic_id = 0;
  std::uint32_t physical_id = 0;
  int status = query_whole_chip(query, card, device, info);
  if (status == kOk) status = real_dcmi_get_device_logic_id(&logic_id, card, device);
  if (status == kOk) status = real_dcmi_get_device_phyid_from_logicid(logic_id, &physical_id);
  if (status == kOk) limiter::show_allowance(limiter::quota.allowance(physical_id), *info);
  return status;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int dcmi_get_device_hbm_info(int card, int device, HbmInfo* info) {
  return query_within_limit(real_dcmi_get_device_hbm_info, card, device, info);
}

int dcmi_get_hbm_info(int card, int device, HbmInfo* info) {
  return query_within_limit(real_dcmi_get_hbm_info, card, device, info);
}

int dcmi_get_device_memory_info_v3(int card, int device, MemoryInfo* info) {
  return query_within_limit(real_dcmi_get_device_memory_info_v3, card, device, info);
}

int dcmiv2_get_device_hbm_info(int dev, HbmInfo* info) {
  std::uint32_t physical_id = 0;
  int status = query_whole_chip(real_dcmiv2_get_device_hbm_info, dev, info);
  if (status == kOk) status = real_dcmiv2_get_chip_phy_id_by_dev_id(dev, &physical_id);
  if (status == kOk) limiter::show_allowance(limiter::quota.allowance(physical_id), *info);
  return status;
}
}
#pragma GCC visibility pop

}  // namespace vnpu::dcmi
