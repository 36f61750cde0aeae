// The binary interface of libdcmi.so, the driver's management library, on LP64.
// Open the library with dlopen and take each function's type with decltype: loading it claims chips.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace vnpu::dcmi {

inline constexpr int kOk = 0;
inline constexpr int kInvalidParameter = -8001;  // Also an unknown card or template.
inline constexpr int kNotPermitted = -8002;
inline constexpr int kMemoryOperationFailed = -8003;
inline constexpr int kSecureCallFailed = -8004;
inline constexpr int kInternalError = -8005;  // Also any lower error that has no code of its own.
inline constexpr int kTimeout = -8006;
inline constexpr int kInvalidDeviceId = -8007;
inline constexpr int kNoSuchDevice = -8008;
inline constexpr int kIoctlFailed = -8009;
inline constexpr int kSendFailed = -8010;
inline constexpr int kReceiveFailed = -8011;
inline constexpr int kNotReady = -8012;
inline constexpr int kUnsupportedInContainer = -8013;  // Also "busy".
inline constexpr int kFileOperationFailed = -8014;
inline constexpr int kResetFailed = -8015;
inline constexpr int kAborted = -8016;
inline constexpr int kUpgrading = -8017;
inline constexpr int kResourceOccupied = -8020;
inline constexpr int kWrongPartition = -8022;
inline constexpr int kNoSuchConfiguration = -8023;
inline constexpr int kUnsupported = -8255;

inline constexpr int kMaxCards = 64;
inline constexpr int kMaxProcesses = 64;  // The per-process query takes no capacity and writes this many.
inline constexpr int kMaxErrorCodes = 128;
inline constexpr int kMinProductTypeSize = 32;
inline constexpr uint32_t kPciVendor = 0x19e5;

// A slice's id is kFirstVdevId + kVdevsPerChip * physical id + slot.
inline constexpr uint32_t kFirstVdevId = 100;
inline constexpr uint32_t kVdevsPerChip = 16;
constexpr bool is_vdev_of_chip(uint32_t id, uint32_t chip) {
  return id >= kFirstVdevId && (id - kFirstVdevId) / kVdevsPerChip == chip;
}
inline constexpr uint32_t kAutomaticId = 0xFFFFFFFF;
inline constexpr uint32_t kAllVdevs = 65535;  // Destroying this id destroys every slice of the chip.

enum UnitType : int { kUnitNpu = 0, kUnitMcu = 1, kUnitCpu = 2, kUnitInvalid = 255 };
enum DieType : int { kNdie = 0, kVdie = 1, kDdie = 2 };
enum DiePolicy : int { kDiesTogether = 0, kDiesIndependent = 1 };
enum VdeviceMode : int { kModeContainer = 0, kModeVm = 1 };
enum Health : uint32_t {
  kHealthGood = 0,
  kHealthMinor = 1,
  kHealthMajor = 2,
  kHealthCritical = 3,
  kHealthAbsent = 0xFFFFFFFF
};
// The value for "unknown" is 6, 8 or 9, depending on the driver's release.
enum Link : int {
  kLinkSelf = 0,
  kLinkSys = 1,
  kLinkPhb = 2,
  kLinkHccs = 3,
  kLinkPxb = 4,
  kLinkPix = 5,
  kLinkSio = 6,
  kLinkHccsSwitch = 7,
  kLinkUb = 8,
  kLinkUnknown = 9
};
enum Rate : int {
  kRateDdr = 1,
  kRateAiCore = 2,
  kRateAiCpu = 3,
  kRateControlCpu = 4,
  kRateDdrBandwidth = 5,
  kRateHbm = 6,
  kRateHbmBandwidth = 10,
  kRateVector = 12,
  kRateNpu = 13,
  kRateCube = 14
};

// Commands of get_device_info.
enum MainCommand : int { kMainHccs = 16, kMainVdev = 52, kMainSio = 56, kMainShare = 0x8001 };
inline constexpr uint32_t kSubVdevQuery = 0;     // VdevQuery
inline constexpr uint32_t kSubVdevTotal = 1;     // SocTotalResource
inline constexpr uint32_t kSubVdevFree = 2;      // SocFreeResource
inline constexpr uint32_t kSubVdevActivity = 5;  // VdevQuery
inline constexpr uint32_t kSubShareFlag = 0;

struct ChipInfo {
  char chip_type[32];
  char chip_name[32];
  char chip_ver[32];
  uint32_t aicore_cnt;
};
static_assert(sizeof(ChipInfo) == 100 && offsetof(ChipInfo, chip_type) == 0 &&
              offsetof(ChipInfo, chip_name) == 32 && offsetof(ChipInfo, chip_ver) == 64 &&
              offsetof(ChipInfo, aicore_cnt) == 96);

struct ChipInfoV2 {
  char chip_type[32];
  char chip_name[32];
  char chip_ver[32];
  uint32_t aicore_cnt;
  char npu_name[32];
};
static_assert(sizeof(ChipInfoV2) == 132 && offsetof(ChipInfoV2, chip_type) == 0 &&
              offsetof(ChipInfoV2, chip_name) == 32 && offsetof(ChipInfoV2, chip_ver) == 64 &&
              offsetof(ChipInfoV2, aicore_cnt) == 96 && offsetof(ChipInfoV2, npu_name) == 100);

struct BoardInfo {
  uint32_t board_id;
  uint32_t pcb_id;
  uint32_t bom_id;
  uint32_t slot_id;
};
static_assert(sizeof(BoardInfo) == 16 && offsetof(BoardInfo, board_id) == 0 &&
              offsetof(BoardInfo, pcb_id) == 4 && offsetof(BoardInfo, bom_id) == 8 &&
              offsetof(BoardInfo, slot_id) == 12);

struct PcieInfo {
  uint32_t vendor_id;
  uint32_t subvendor_id;
  uint32_t device_id;
  uint32_t subdevice_id;
  int32_t domain;
  uint32_t bus;
  uint32_t device;
  uint32_t function;
  uint8_t reserved[32];
};
static_assert(sizeof(PcieInfo) == 64 && offsetof(PcieInfo, vendor_id) == 0 &&
              offsetof(PcieInfo, subvendor_id) == 4 && offsetof(PcieInfo, device_id) == 8 &&
              offsetof(PcieInfo, subdevice_id) == 12 && offsetof(PcieInfo, domain) == 16 &&
              offsetof(PcieInfo, bus) == 20 && offsetof(PcieInfo, device) == 24 &&
              offsetof(PcieInfo, function) == 28 && offsetof(PcieInfo, reserved) == 32);

struct DieId {
  uint32_t soc_die[5];
};
static_assert(sizeof(DieId) == 20 && offsetof(DieId, soc_die) == 0);

struct ElabelInfo {
  char product_name[256];
  char model[256];
  char manufacturer[256];
  char manufacturer_date[256];
  char serial_number[256];
};
static_assert(sizeof(ElabelInfo) == 1280 && offsetof(ElabelInfo, product_name) == 0 &&
              offsetof(ElabelInfo, model) == 256 && offsetof(ElabelInfo, manufacturer) == 512 &&
              offsetof(ElabelInfo, manufacturer_date) == 768 && offsetof(ElabelInfo, serial_number) == 1024);

// Sizes are in MiB.
struct HbmInfo {
  uint64_t memory_size;
  uint32_t freq;
  uint64_t memory_usage;
  int32_t temp;
  uint32_t bandwidth_util_rate;
};
static_assert(sizeof(HbmInfo) == 32 && offsetof(HbmInfo, memory_size) == 0 && offsetof(HbmInfo, freq) == 8 &&
              offsetof(HbmInfo, memory_usage) == 16 && offsetof(HbmInfo, temp) == 24 &&
              offsetof(HbmInfo, bandwidth_util_rate) == 28);

// DDR. Sizes are in MiB, the page size in KiB.
struct MemoryInfo {
  uint64_t memory_size;
  uint64_t memory_available;
  uint32_t freq;
  uint64_t hugepagesize;
  uint64_t hugepages_total;
  uint64_t hugepages_free;
  uint32_t utilization;
  uint8_t reserved[60];
};
static_assert(sizeof(MemoryInfo) == 112 && offsetof(MemoryInfo, memory_size) == 0 &&
              offsetof(MemoryInfo, memory_available) == 8 && offsetof(MemoryInfo, freq) == 16 &&
              offsetof(MemoryInfo, hugepagesize) == 24 && offsetof(MemoryInfo, hugepages_total) == 32 &&
              offsetof(MemoryInfo, hugepages_free) == 40 && offsetof(MemoryInfo, utilization) == 48 &&
              offsetof(MemoryInfo, reserved) == 52);

// A host pid and its bytes.
struct ProcMemInfo {
  int32_t proc_id;
  uint64_t proc_mem_usage;
};
static_assert(sizeof(ProcMemInfo) == 16 && offsetof(ProcMemInfo, proc_id) == 0 &&
              offsetof(ProcMemInfo, proc_mem_usage) == 8);

struct CreateVdevRequest {
  uint32_t vdev_id;
  uint32_t vfg_id;
  char template_name[32];
  uint8_t reserved[64];
};
static_assert(sizeof(CreateVdevRequest) == 104 && offsetof(CreateVdevRequest, vdev_id) == 0 &&
              offsetof(CreateVdevRequest, vfg_id) == 4 && offsetof(CreateVdevRequest, template_name) == 8 &&
              offsetof(CreateVdevRequest, reserved) == 40);

struct CreateVdevResult {
  uint32_t vdev_id;
  uint32_t pcie_bus;
  uint32_t pcie_device;
  uint32_t pcie_func;
  uint32_t vfg_id;
  uint8_t reserved[32];
};
static_assert(sizeof(CreateVdevResult) == 52 && offsetof(CreateVdevResult, vdev_id) == 0 &&
              offsetof(CreateVdevResult, pcie_bus) == 4 && offsetof(CreateVdevResult, pcie_device) == 8 &&
              offsetof(CreateVdevResult, pcie_func) == 12 && offsetof(CreateVdevResult, vfg_id) == 16 &&
              offsetof(CreateVdevResult, reserved) == 20);

struct BaseResource {
  uint64_t token;
  uint64_t token_max;
  uint64_t task_timeout;
  uint32_t vfg_id;
  uint8_t vip_mode;
  uint8_t reserved[31];
};
static_assert(sizeof(BaseResource) == 64 && offsetof(BaseResource, token) == 0 &&
              offsetof(BaseResource, token_max) == 8 && offsetof(BaseResource, task_timeout) == 16 &&
              offsetof(BaseResource, vfg_id) == 24 && offsetof(BaseResource, vip_mode) == 28 &&
              offsetof(BaseResource, reserved) == 29);

// Memory is in MiB.
struct ComputingResource {
  float aic;
  float aiv;
  uint16_t dsa;
  uint16_t rtsq;
  uint16_t acsq;
  uint16_t cdqm;
  uint16_t c_core;
  uint16_t ffts;
  uint16_t sdma;
  uint16_t pcie_dma;
  uint64_t memory_size;
  uint32_t event_id;
  uint32_t notify_id;
  uint32_t stream_id;
  uint32_t model_id;
  uint16_t topic_schedule_aicpu;
  uint16_t host_ctrl_cpu;
  uint16_t host_aicpu;
  uint16_t device_aicpu;
  uint16_t topic_ctrl_cpu_slot;
  uint32_t vdev_aicore_utilization;
  uint64_t vdev_memory_total;
  uint64_t vdev_memory_free;
  uint8_t reserved[12];
};
static_assert(sizeof(ComputingResource) == 96 && offsetof(ComputingResource, aic) == 0 &&
              offsetof(ComputingResource, aiv) == 4 && offsetof(ComputingResource, dsa) == 8 &&
              offsetof(ComputingResource, rtsq) == 10 && offsetof(ComputingResource, acsq) == 12 &&
              offsetof(ComputingResource, cdqm) == 14 && offsetof(ComputingResource, c_core) == 16 &&
              offsetof(ComputingResource, ffts) == 18 && offsetof(ComputingResource, sdma) == 20 &&
              offsetof(ComputingResource, pcie_dma) == 22 && offsetof(ComputingResource, memory_size) == 24 &&
              offsetof(ComputingResource, event_id) == 32 && offsetof(ComputingResource, notify_id) == 36 &&
              offsetof(ComputingResource, stream_id) == 40 && offsetof(ComputingResource, model_id) == 44 &&
              offsetof(ComputingResource, topic_schedule_aicpu) == 48 &&
              offsetof(ComputingResource, host_ctrl_cpu) == 50 &&
              offsetof(ComputingResource, host_aicpu) == 52 &&
              offsetof(ComputingResource, device_aicpu) == 54 &&
              offsetof(ComputingResource, topic_ctrl_cpu_slot) == 56 &&
              offsetof(ComputingResource, vdev_aicore_utilization) == 60 &&
              offsetof(ComputingResource, vdev_memory_total) == 64 &&
              offsetof(ComputingResource, vdev_memory_free) == 72 &&
              offsetof(ComputingResource, reserved) == 80);

struct MediaResource {
  float jpegd;
  float jpege;
  float vpc;
  float vdec;
  float pngd;
  float venc;
  uint8_t reserved[32];
};
static_assert(sizeof(MediaResource) == 56 && offsetof(MediaResource, jpegd) == 0 &&
              offsetof(MediaResource, jpege) == 4 && offsetof(MediaResource, vpc) == 8 &&
              offsetof(MediaResource, vdec) == 12 && offsetof(MediaResource, pngd) == 16 &&
              offsetof(MediaResource, venc) == 20 && offsetof(MediaResource, reserved) == 24);

// `name` holds the template and is not terminated when that fills it.
struct VdevQueryInfo {
  char name[16];
  uint32_t status;
  uint32_t is_container_used;
  uint32_t vfid;
  uint32_t vfg_id;
  uint64_t container_id;
  BaseResource base;
  ComputingResource computing;
  MediaResource media;
};
static_assert(sizeof(VdevQueryInfo) == 256 && offsetof(VdevQueryInfo, name) == 0 &&
              offsetof(VdevQueryInfo, status) == 16 && offsetof(VdevQueryInfo, is_container_used) == 20 &&
              offsetof(VdevQueryInfo, vfid) == 24 && offsetof(VdevQueryInfo, vfg_id) == 28 &&
              offsetof(VdevQueryInfo, container_id) == 32 && offsetof(VdevQueryInfo, base) == 40 &&
              offsetof(VdevQueryInfo, computing) == 104 && offsetof(VdevQueryInfo, media) == 200);

// The caller fills in `vdev_id`.
struct VdevQuery {
  uint32_t vdev_id;
  VdevQueryInfo query_info;
};
static_assert(sizeof(VdevQuery) == 264 && offsetof(VdevQuery, vdev_id) == 0 &&
              offsetof(VdevQuery, query_info) == 8);

struct SocFreeResource {
  uint32_t vfg_num;
  uint32_t vfg_bitmap;
  BaseResource base;
  ComputingResource computing;
  MediaResource media;
};
static_assert(sizeof(SocFreeResource) == 224 && offsetof(SocFreeResource, vfg_num) == 0 &&
              offsetof(SocFreeResource, vfg_bitmap) == 4 && offsetof(SocFreeResource, base) == 8 &&
              offsetof(SocFreeResource, computing) == 72 && offsetof(SocFreeResource, media) == 168);

struct SocTotalResource {
  uint32_t vdev_num;
  uint32_t vdev_id[32];
  uint32_t vfg_num;
  uint32_t vfg_bitmap;
  BaseResource base;
  ComputingResource computing;
  MediaResource media;
};
static_assert(sizeof(SocTotalResource) == 360 && offsetof(SocTotalResource, vdev_num) == 0 &&
              offsetof(SocTotalResource, vdev_id) == 4 && offsetof(SocTotalResource, vfg_num) == 132 &&
              offsetof(SocTotalResource, vfg_bitmap) == 136 && offsetof(SocTotalResource, base) == 144 &&
              offsetof(SocTotalResource, computing) == 208 && offsetof(SocTotalResource, media) == 304);

extern "C" {

// Version 1 addresses a chip by card and index in the card. On the 950 it answers kUnsupported.
int dcmi_init();
int dcmi_get_card_list(int* count, int* cards, int capacity);
int dcmi_get_card_num_list(int* count, int* cards, int capacity);
int dcmi_get_device_num_in_card(int card, int* count);
int dcmi_get_device_id_in_card(int card, int* count, int* mcu, int* cpu);
int dcmi_get_device_type(int card, int device, UnitType* type);
int dcmi_get_device_logic_id(int* logic, int card, int device);
int dcmi_get_device_phyid_from_logicid(uint32_t logic, uint32_t* physical);
int dcmi_get_device_logicid_from_phyid(uint32_t physical, uint32_t* logic);
int dcmi_get_card_id_device_id_from_logicid(int* card, int* device, uint32_t logic);
int dcmi_get_card_id_device_id_from_phyid(int* card, int* device, uint32_t physical);
int dcmi_get_device_chip_info(int card, int device, ChipInfo* info);
int dcmi_get_device_chip_info_v2(int card, int device, ChipInfoV2* info);
int dcmi_get_product_type(int card, int device, char* text, int size);
int dcmi_get_device_board_info(int card, int device, BoardInfo* info);
int dcmi_get_mainboard_id(int card, int device, uint32_t* id);
int dcmi_get_device_health(int card, int device, uint32_t* health);
int dcmi_get_device_errorcode_v2(int card, int device, int* count, uint32_t* codes, uint32_t capacity);
int dcmi_get_device_pcie_info_v2(int card, int device, PcieInfo* info);
int dcmi_get_affinity_cpu_info_by_device_id(int card, int device, char* cpus, int* length);
int dcmi_get_device_die_v2(int card, int device, DieType type, DieId* id);
int dcmi_get_card_elabel_v2(int card, ElabelInfo* info);
int dcmi_get_topo_info_by_device_id(int card1, int device1, int card2, int device2, int* link);
int dcmi_get_device_hbm_info(int card, int device, HbmInfo* info);
int dcmi_get_hbm_info(int card, int device, HbmInfo* info);
int dcmi_get_device_memory_info_v3(int card, int device, MemoryInfo* info);
int dcmi_get_device_utilization_rate(int card, int device, int rate, uint32_t* percent);
int dcmi_get_device_temperature(int card, int device, int* celsius);
int dcmi_get_device_power_info(int card, int device, int* deciwatts);
int dcmi_get_device_resource_info(int card, int device, ProcMemInfo* processes, int* count);
int dcmi_get_device_info(int card, int device, MainCommand main, uint32_t sub, void* buffer, uint32_t* size);
int dcmi_create_vdevice(int card, int device, CreateVdevRequest* request, CreateVdevResult* result);
int dcmi_set_destroy_vdevice(int card, int device, uint32_t vdev);
int dcmi_get_vdevice_mode(int* mode);
int dcmi_set_vdevice_mode(int mode);
int dcmi_get_vnpu_config_recover_mode(uint32_t* enabled);
int dcmi_set_vnpu_config_recover_mode(uint32_t enabled);
int dcmi_get_device_share_enable(int card, int device, int* enabled);
int dcmi_set_device_share_enable(int card, int device, int enabled);
int dcmi_get_device_share_config_recover_mode(uint32_t* enabled);
int dcmi_set_device_share_config_recover_mode(uint32_t enabled);
int dcmi_get_multi_die_policy(DiePolicy* policy);
int dcmi_set_multi_die_policy(DiePolicy policy);
int dcmi_get_driver_version(char* text, uint32_t size);
int dcmi_get_dcmi_version(char* text, uint32_t size);

// Version 2 addresses a chip by logic id and works only on the 950. One library exports both versions,
// so the return code of init tells which to use.
int dcmiv2_init();
int dcmiv2_get_device_list(int* devices, int* count, int capacity);
int dcmiv2_get_all_device_count(int* count);
int dcmiv2_get_device_type(int dev, UnitType* type);
int dcmiv2_get_chip_phy_id_by_dev_id(int dev, uint32_t* physical);
int dcmiv2_get_dev_id_by_chip_phy_id(int physical, uint32_t* dev);
int dcmiv2_get_device_chip_info(int dev, ChipInfoV2* info);
int dcmiv2_get_device_board_info(int dev, BoardInfo* info);
int dcmiv2_get_mainboard_id(int dev, uint32_t* id);
int dcmiv2_get_device_health(int dev, uint32_t* health);
int dcmiv2_get_device_error_code_list(int dev, int* count, uint32_t* codes, uint32_t capacity);
int dcmiv2_get_device_pcie_info(int dev, PcieInfo* info);
int dcmiv2_get_affinity_cpu_info_by_dev_id(int dev, char* cpus, int* length);
int dcmiv2_get_device_die_id(int dev, DieType type, DieId* id);
int dcmiv2_get_device_elabel_info(int dev, ElabelInfo* info);
int dcmiv2_get_topo_info_by_device_id(int dev1, int dev2, int* link);
int dcmiv2_get_device_hbm_info(int dev, HbmInfo* info);
int dcmiv2_get_device_utilization_rate(int dev, int rate, uint32_t* percent);
int dcmiv2_get_device_temperature(int dev, int* celsius);
int dcmiv2_get_device_power_info(int dev, int* deciwatts);
int dcmiv2_get_device_proc_mem_info(int dev, ProcMemInfo* processes, int* count);
int dcmiv2_get_device_info(int dev, MainCommand main, uint32_t sub, void* buffer, uint32_t* size);
int dcmiv2_get_device_share_enable(int dev, uint32_t* enabled);
int dcmiv2_set_device_share_enable(int dev, uint32_t enabled);
int dcmiv2_get_device_share_config_recover_mode(uint32_t* enabled);
int dcmiv2_set_device_share_config_recover_mode(uint32_t enabled);
int dcmiv2_get_driver_version(char* text, uint32_t size);
int dcmiv2_get_dcmi_version(char* text, uint32_t size);

}  // extern "C"
}  // namespace vnpu::dcmi
