// The product and the simulator both compile abi/, so a wrong declaration there would pass every other test.
// The figures in this file do not come from abi/. They were read from the headers of the public driver
// (hicann/driver at ef377e9). Each list gives the widths of a structure's members in the driver's order, and
// the test works out their offsets by C's rules for LP64.
#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "abi/dcmi.hpp"
#include "abi/dcmi_readings.hpp"
#include "abi/dsmi.hpp"
#include "abi/hal.hpp"

namespace vnpu {
namespace {

// This is a member of the driver's structure, and where our declaration has it.
struct Member {
  std::size_t width;  // This is the width of one element, which is also its alignment.
  std::size_t count;
  const char* our_name;
  std::size_t our_offset;
  std::size_t our_size;
};

// The surrounding scope must name our structure `Ours`.
#define ARRAY(width, count, name) \
  Member { width, count, #name, offsetof(Ours, name), sizeof(Ours::name) }
#define FIELD(width, name) ARRAY(width, 1, name)

void expect_layout(std::size_t our_size, const std::vector<Member>& members) {
  const auto aligned = [](std::size_t offset, std::size_t width) {
    return (offset + width - 1) / width * width;
  };
  std::size_t offset = 0;
  for (const Member& member : members) {
    offset = aligned(offset, member.width);
    EXPECT_EQ(member.our_offset, offset) << member.our_name;
    EXPECT_EQ(member.our_size, member.width * member.count) << member.our_name;
    offset += member.width * member.count;
  }
  EXPECT_EQ(our_size, aligned(offset, std::ranges::max(members, {}, &Member::width).width));
}

// Each test is named after the driver's structure.
#define LAYOUT(driver_name, Type, ...)          \
  TEST(DriverLayout, driver_name) {             \
    using Ours = Type;                          \
    expect_layout(sizeof(Ours), {__VA_ARGS__}); \
  }

// These structures are in src/custom/include/dcmi_interface_api.h. A nested structure counts as words of its
// alignment.
LAYOUT(dcmi_chip_info, dcmi::ChipInfo, ARRAY(1, 32, chip_type), ARRAY(1, 32, chip_name),
       ARRAY(1, 32, chip_ver), FIELD(4, aicore_cnt))
LAYOUT(dcmi_chip_info_v2, dcmi::ChipInfoV2, ARRAY(1, 32, chip_type), ARRAY(1, 32, chip_name),
       ARRAY(1, 32, chip_ver), FIELD(4, aicore_cnt), ARRAY(1, 32, npu_name))
LAYOUT(dcmi_board_info, dcmi::BoardInfo, FIELD(4, board_id), FIELD(4, pcb_id), FIELD(4, bom_id),
       FIELD(4, slot_id))
LAYOUT(dcmi_pcie_info_all, dcmi::PcieInfo, FIELD(4, vendor_id), FIELD(4, subvendor_id), FIELD(4, device_id),
       FIELD(4, subdevice_id), FIELD(4, domain), FIELD(4, bus), FIELD(4, device), FIELD(4, function),
       ARRAY(1, 32, reserved))
LAYOUT(dcmi_die_id, dcmi::DieId, ARRAY(4, 5, soc_die))
LAYOUT(dcmi_elabel_info, dcmi::ElabelInfo, ARRAY(1, 256, product_name), ARRAY(1, 256, model),
       ARRAY(1, 256, manufacturer), ARRAY(1, 256, manufacturer_date), ARRAY(1, 256, serial_number))
LAYOUT(dcmi_hbm_info, dcmi::HbmInfo, FIELD(8, memory_size), FIELD(4, freq), FIELD(8, memory_usage),
       FIELD(4, temp), FIELD(4, bandwidth_util_rate))
LAYOUT(dcmi_get_memory_info_stru, dcmi::MemoryInfo, FIELD(8, memory_size), FIELD(8, memory_available),
       FIELD(4, freq), FIELD(8, hugepagesize), FIELD(8, hugepages_total), FIELD(8, hugepages_free),
       FIELD(4, utilization), ARRAY(1, 60, reserved))
LAYOUT(dcmi_proc_mem_info, dcmi::ProcMemInfo, FIELD(4, proc_id), FIELD(8, proc_mem_usage))
LAYOUT(dcmi_create_vdev_res_stru, dcmi::CreateVdevRequest, FIELD(4, vdev_id), FIELD(4, vfg_id),
       ARRAY(1, 32, template_name), ARRAY(1, 64, reserved))
LAYOUT(dcmi_create_vdev_out, dcmi::CreateVdevResult, FIELD(4, vdev_id), FIELD(4, pcie_bus),
       FIELD(4, pcie_device), FIELD(4, pcie_func), FIELD(4, vfg_id), ARRAY(1, 32, reserved))
LAYOUT(dcmi_base_resource, dcmi::BaseResource, FIELD(8, token), FIELD(8, token_max), FIELD(8, task_timeout),
       FIELD(4, vfg_id), FIELD(1, vip_mode), ARRAY(1, 31, reserved))
LAYOUT(dcmi_computing_resource, dcmi::ComputingResource, FIELD(4, aic), FIELD(4, aiv), FIELD(2, dsa),
       FIELD(2, rtsq), FIELD(2, acsq), FIELD(2, cdqm), FIELD(2, c_core), FIELD(2, ffts), FIELD(2, sdma),
       FIELD(2, pcie_dma), FIELD(8, memory_size), FIELD(4, event_id), FIELD(4, notify_id),
       FIELD(4, stream_id), FIELD(4, model_id), FIELD(2, topic_schedule_aicpu), FIELD(2, host_ctrl_cpu),
       FIELD(2, host_aicpu), FIELD(2, device_aicpu), FIELD(2, topic_ctrl_cpu_slot),
       FIELD(4, vdev_aicore_utilization), FIELD(8, vdev_memory_total), FIELD(8, vdev_memory_free),
       ARRAY(1, 12, reserved))
LAYOUT(dcmi_media_resource, dcmi::MediaResource, FIELD(4, jpegd), FIELD(4, jpege), FIELD(4, vpc),
       FIELD(4, vdec), FIELD(4, pngd), FIELD(4, venc), ARRAY(1, 32, reserved))
LAYOUT(dcmi_vdev_query_info, dcmi::VdevQueryInfo, ARRAY(1, 16, name), FIELD(4, status),
       FIELD(4, is_container_used), FIELD(4, vfid), FIELD(4, vfg_id), FIELD(8, container_id),
       ARRAY(8, 8, base), ARRAY(8, 12, computing), ARRAY(4, 14, media))
LAYOUT(dcmi_vdev_query_stru, dcmi::VdevQuery, FIELD(4, vdev_id), ARRAY(8, 32, query_info))
LAYOUT(dcmi_soc_free_resource, dcmi::SocFreeResource, FIELD(4, vfg_num), FIELD(4, vfg_bitmap),
       ARRAY(8, 8, base), ARRAY(8, 12, computing), ARRAY(4, 14, media))
LAYOUT(dcmi_soc_total_resource, dcmi::SocTotalResource, FIELD(4, vdev_num), ARRAY(4, 32, vdev_id),
       FIELD(4, vfg_num), FIELD(4, vfg_bitmap), ARRAY(8, 8, base), ARRAY(8, 12, computing),
       ARRAY(4, 14, media))
LAYOUT(dcmi_ecc_info, dcmi::EccInfo, FIELD(4, enabled), FIELD(4, single_bit_errors),
       FIELD(4, double_bit_errors), FIELD(4, total_single_bit_errors), FIELD(4, total_double_bit_errors),
       FIELD(4, single_bit_isolated_pages), FIELD(4, double_bit_isolated_pages))
LAYOUT(dcmi_hccs_statistic_info, dcmi::HccsCounters<uint32_t>, ARRAY(4, 16, sent), ARRAY(4, 16, received),
       ARRAY(4, 16, crc_errors), ARRAY(4, 16, retries), ARRAY(4, 64, reserved))
LAYOUT(dcmi_hccs_statistic_info_u64, dcmi::HccsCounters<uint64_t>, ARRAY(8, 16, sent), ARRAY(8, 16, received),
       ARRAY(8, 16, crc_errors), ARRAY(8, 16, retries), ARRAY(8, 64, reserved))
LAYOUT(dcmi_hccs_bandwidth_info, dcmi::HccsBandwidth, FIELD(4, sampling_ms), FIELD(8, total_sent),
       FIELD(8, total_received), ARRAY(8, 16, sent), ARRAY(8, 16, received))
LAYOUT(dcmi_pcie_link_bandwidth_info, dcmi::PcieBandwidth, FIELD(4, sampling_ms), ARRAY(4, 3, sent_posted),
       ARRAY(4, 3, sent_non_posted), ARRAY(4, 3, sent_completions), ARRAY(4, 3, non_posted_latency),
       ARRAY(4, 3, received_posted), ARRAY(4, 3, received_non_posted), ARRAY(4, 3, received_completions))
LAYOUT(dcmi_network_rdma_bandwidth_info, dcmi::RdmaBandwidth, FIELD(4, sent), FIELD(4, received))

// These structures are in pkg_inc/dsmi_common_interface.h, and in DCMI's dcmi_inner/inc.
LAYOUT(dsmi_hbm_info_stru, dsmi::HbmInfo, FIELD(8, memory_size), FIELD(4, freq), FIELD(8, memory_usage),
       FIELD(4, temp), FIELD(4, bandwidth_util_rate))
LAYOUT(dsmi_memory_info_stru, dsmi::MemoryInfo, FIELD(8, memory_size), FIELD(4, freq), FIELD(4, utilization))
LAYOUT(dsmi_get_memory_info_stru, dsmi::MemoryInfoV2, FIELD(8, memory_size), FIELD(8, memory_available),
       FIELD(4, freq), FIELD(8, hugepagesize), FIELD(8, hugepages_total), FIELD(8, hugepages_free),
       ARRAY(1, 32, reserved))
LAYOUT(dcmi_hbm_info_950, dsmi::HbmSizes, FIELD(4, total), FIELD(4, used), ARRAY(1, 56, reserved))

// These structures are in the HAL's headers under pkg_inc. MemInfo is a union, whose largest member has 65
// words of 4 bytes and is padded to 264 bytes.
LAYOUT(MemInfo, hal::MemInfo, FIELD(8, total), FIELD(8, free), FIELD(8, huge_total), FIELD(8, huge_free),
       FIELD(8, giant_total), FIELD(8, giant_free), ARRAY(1, 264 - 48, other_views))
LAYOUT(drv_mem_prop, hal::MemProp, FIELD(4, side), FIELD(4, device), FIELD(4, module), FIELD(4, page_type),
       FIELD(4, mem_type), FIELD(8, reserved))
LAYOUT(soma_mem_pool_t, hal::Pool, FIELD(8, id), FIELD(4, device))
LAYOUT(soma_mem_pool_prop, hal::PoolProp, FIELD(4, handle_type), ARRAY(8, 4, memory), FIELD(8, address),
       FIELD(8, max_size))

template <typename... Values>
std::vector<std::int64_t> numbers(Values... values) {
  return {static_cast<std::int64_t>(values)...};
}

TEST(DriverConstants, OfDcmi) {
  using namespace dcmi;
  EXPECT_EQ(numbers(kInvalidParameter, kNotPermitted, kInternalError, kTimeout, kInvalidDeviceId,
                    kNoSuchDevice, kNotReady, kUnsupportedInContainer, kResourceOccupied, kUnsupported),
            numbers(-8001, -8002, -8005, -8006, -8007, -8008, -8012, -8013, -8020, -8255));
  EXPECT_EQ(numbers(kMainVdev, kMainShare, dsmi::main_command_memory, dsmi::sub_command_hbm),
            numbers(52, 0x8001, 9, 35));
}

TEST(DriverConstants, OfTheHal) {
  using namespace hal;
  EXPECT_EQ(numbers(no_device, invalid_device, invalid_value, out_of_memory, inner_error, resource_occupied,
                    not_supported),
            numbers(1, 2, 3, 6, 7, 87, 0xfffe));
  EXPECT_EQ(numbers(info_ddr, info_hbm, info_ddr_p2p, info_hbm_p2p), numbers(1, 2, 3, 4));
  EXPECT_EQ(numbers(Side::host, Side::device, Side::host_numa), numbers(0, 1, 2));
  EXPECT_EQ(numbers(PageType::normal, PageType::huge, PageType::giant), numbers(0, 1, 2));
}

// The flag of halMemAlloc has the device in bits 0 to 9, the kind in bits 10 to 13, huge pages in bit 17 and
// giant pages in bit 31.
TEST(DriverConstants, OfTheAllocationFlag) {
  using namespace hal::flag;
  using enum Kind;
  EXPECT_EQ(numbers(svm, device, host, dvpp, host_agent, reserve, host_uva, uvm),
            numbers(0, 1, 2, 3, 4, 5, 6, 7));
  EXPECT_EQ(device_of(0xffff'ffff), 1023);
  EXPECT_EQ(kind_of(0xffff'cfff), dvpp);
  EXPECT_EQ(page_type_of(0x7ffd'ffff), hal::PageType::normal);
  EXPECT_EQ(page_type_of(0x0002'0000), hal::PageType::huge);
  EXPECT_EQ(page_type_of(0x8002'0000), hal::PageType::giant);
}

}  // namespace
}  // namespace vnpu
