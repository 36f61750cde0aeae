// libdcmi.so. Each function sends its arguments to the daemon under its own name and copies the answer out.
#pragma GCC visibility push(default)
#include "abi/dcmi_readings.hpp"
#pragma GCC visibility pop

#include <chrono>
#include <thread>
#include <tuple>

#include "abi/hal.hpp"
#include "sim/driver/channel.hpp"
#include "sim/driver/dcmi_exchange.hpp"

namespace vnpu::dcmi {
namespace {

using sim::Reply;

std::atomic<bool> initialised{false};

int command(const char* function, const Args& args) {
  Reply reply;
  return exchange(function, args, reply);
}

int initialise(const char* function) {
  const int code = command(function, {});
  if (code == kOk) initialised = true;
  return code;
}

template <typename T>
int query(const char* function, const Args& args, T* result) {
  if (result == nullptr) return kInvalidParameter;
  Reply reply;
  const int code = exchange(function, args, reply);
  if (code == kOk) *result = reply.payload.as<T>();
  return code;
}

template <typename T>
int query_list(const char* function, const Args& args, T* items, int* count, std::int64_t capacity) {
  if (items == nullptr || count == nullptr) return kInvalidParameter;
  Reply reply;
  if (const int code = exchange(function, args, reply); code != kOk) return code;
  const auto found = static_cast<int>(reply.payload.size / sizeof(T));
  if (found > capacity) return kInvalidParameter;
  std::memcpy(items, reply.payload.bytes.data(), reply.payload.size);
  *count = found;
  return kOk;
}

int query_text(const char* function, const Args& args, char* text, std::int64_t capacity) {
  int size = 0;
  return query_list(function, args, text, &size, capacity);
}

int query_affinity(const char* function, const Args& args, char* cpus, int* length) {
  const int code = query_list(function, args, cpus, length, sim::payload_capacity);
  if (code == kOk && *length > 0) --*length;  // Without the terminator.
  return code;
}

int query_card(const char* function, uint32_t id, int* card, int* device) {
  if (card == nullptr || device == nullptr) return kInvalidParameter;
  sim::CardAndChip place{};
  const int code = query(function, {id}, &place);
  if (code == kOk) std::tie(*card, *device) = std::pair(place.card, place.chip);
  return code;
}

int query_info(const char* function, Args args, void* buffer, uint32_t* size) {
  if (buffer == nullptr || size == nullptr) return kInvalidParameter;
  args[4] = *size;
  Reply reply;
  if (const int code = exchange(function, args, reply, buffer, *size); code != kOk) return code;
  *size = std::min(*size, reply.payload.size);
  std::memcpy(buffer, reply.payload.bytes.data(), *size);
  return kOk;
}

// The driver returns a rate only after it has sampled for the time that the caller has named.
template <typename Rates>
int query_rates(const char* function, const Args& args, Rates* rates, std::int64_t sampling_ms) {
  Reply reply;
  if (const int code = exchange(function, args, reply, rates, sizeof *rates); code != kOk) return code;
  std::this_thread::sleep_for(std::chrono::milliseconds(sampling_ms));
  *rates = reply.payload.as<Rates>();
  return kOk;
}

}  // namespace

int exchange(const char* function, const Args& args, Reply& reply, const void* input, std::size_t size) {
  sim::Request request(function, args);
  request.dcmi_initialised = initialised;
  request.payload.set_bytes(input, size);
  const hal::Status status = sim::vnpu_sim_exchange(&request, &reply);
  if (status == hal::ok) return reply.code;
  return status == hal::resource_occupied ? kResourceOccupied : kInternalError;
}

extern "C" {

int dcmi_get_device_id_in_card(int card, int* count, int* mcu, int* cpu) {
  if (count == nullptr || mcu == nullptr || cpu == nullptr) return kInvalidParameter;
  sim::ChipsInCard chips{};
  const int code = query(__func__, {card}, &chips);
  if (code == kOk) std::tie(*count, *mcu, *cpu) = std::tuple(chips.count, chips.mcu, chips.cpu);
  return code;
}

int dcmi_get_product_type(int card, int device, char* text, int size) {
  return size < kMinProductTypeSize ? kInvalidParameter : query_text(__func__, {card, device}, text, size);
}

int dcmi_create_vdevice(int card, int device, CreateVdevRequest* request, CreateVdevResult* result) {
  if (request == nullptr || result == nullptr) return kInvalidParameter;
  Reply reply;
  const int code = exchange(__func__, {card, device}, reply, request, sizeof *request);
  if (code == kOk) *result = reply.payload.as<CreateVdevResult>();
  return code;
}

int dcmi_init() { return initialise(__func__); }
int dcmi_get_card_list(int* count, int* cards, int capacity) {
  return query_list(__func__, {}, cards, count, capacity);
}
int dcmi_get_card_num_list(int* count, int* cards, int capacity) {
  return query_list(__func__, {}, cards, count, capacity);
}
int dcmi_get_device_num_in_card(int card, int* count) { return query(__func__, {card}, count); }
int dcmi_get_device_type(int card, int device, UnitType* type) {
  return query(__func__, {card, device}, type);
}
int dcmi_get_device_logic_id(int* logic, int card, int device) {
  return query(__func__, {card, device}, logic);
}
int dcmi_get_device_phyid_from_logicid(uint32_t logic, uint32_t* physical) {
  return query(__func__, {logic}, physical);
}
int dcmi_get_device_logicid_from_phyid(uint32_t physical, uint32_t* logic) {
  return query(__func__, {physical}, logic);
}
int dcmi_get_card_id_device_id_from_logicid(int* card, int* device, uint32_t logic) {
  return query_card(__func__, logic, card, device);
}
int dcmi_get_card_id_device_id_from_phyid(int* card, int* device, uint32_t physical) {
  return query_card(__func__, physical, card, device);
}
int dcmi_get_device_chip_info(int card, int device, ChipInfo* info) {
  return query(__func__, {card, device}, info);
}
int dcmi_get_device_chip_info_v2(int card, int device, ChipInfoV2* info) {
  return query(__func__, {card, device}, info);
}
int dcmi_get_device_board_info(int card, int device, BoardInfo* info) {
  return query(__func__, {card, device}, info);
}
int dcmi_get_mainboard_id(int card, int device, uint32_t* id) { return query(__func__, {card, device}, id); }
int dcmi_get_device_health(int card, int device, uint32_t* health) {
  return query(__func__, {card, device}, health);
}
int dcmi_get_device_errorcode_v2(int card, int device, int* count, uint32_t* codes, uint32_t capacity) {
  return query_list(__func__, {card, device}, codes, count, capacity);
}
int dcmi_get_device_pcie_info_v2(int card, int device, PcieInfo* info) {
  return query(__func__, {card, device}, info);
}
int dcmi_get_affinity_cpu_info_by_device_id(int card, int device, char* cpus, int* length) {
  return query_affinity(__func__, {card, device}, cpus, length);
}
int dcmi_get_device_die_v2(int card, int device, DieType type, DieId* id) {
  return query(__func__, {card, device, type}, id);
}
int dcmi_get_card_elabel_v2(int card, ElabelInfo* info) { return query(__func__, {card}, info); }
int dcmi_get_topo_info_by_device_id(int card1, int device1, int card2, int device2, int* link) {
  return query(__func__, {card1, device1, card2, device2}, link);
}
int dcmi_get_device_temperature(int card, int device, int* celsius) {
  return query(__func__, {card, device}, celsius);
}
int dcmi_get_device_power_info(int card, int device, int* deciwatts) {
  return query(__func__, {card, device}, deciwatts);
}
int dcmi_mcu_get_power_info(int card, int* deciwatts) { return query(__func__, {card}, deciwatts); }
int dcmi_get_device_voltage(int card, int device, uint32_t* centivolts) {
  return query(__func__, {card, device}, centivolts);
}
int dcmi_get_device_frequency(int card, int device, Frequency kind, uint32_t* megahertz) {
  return query(__func__, {card, device, kind}, megahertz);
}
int dcmi_get_device_ecc_info(int card, int device, MemoryKind kind, EccInfo* info) {
  return query(__func__, {card, device, kind}, info);
}
int dcmi_get_device_network_health(int card, int device, NetworkHealth* health) {
  return query(__func__, {card, device}, health);
}
int dcmi_get_netdev_pkt_stats_info(int card, int device, int port, NetworkCounters* counters) {
  return query(__func__, {card, device, port}, counters);
}
int dcmi_get_hccs_link_bandwidth_info(int card, int device, HccsBandwidth* bandwidth) {
  return query_rates(__func__, {card, device}, bandwidth, bandwidth->sampling_ms);
}
int dcmi_get_pcie_link_bandwidth_info(int card, int device, PcieBandwidth* bandwidth) {
  return query_rates(__func__, {card, device}, bandwidth, bandwidth->sampling_ms);
}
int dcmi_get_rdma_bandwidth_info(int card, int device, int port, uint32_t sampling_ms,
                                 RdmaBandwidth* bandwidth) {
  return query_rates(__func__, {card, device, port, sampling_ms}, bandwidth, sampling_ms);
}
int dcmi_get_device_resource_info(int card, int device, ProcMemInfo* processes, int* count) {
  return query_list(__func__, {card, device}, processes, count, kMaxProcesses);
}
int dcmi_get_device_info(int card, int device, MainCommand main, uint32_t sub, void* buffer, uint32_t* size) {
  return query_info(__func__, {card, device, main, sub}, buffer, size);
}
int dcmi_set_destroy_vdevice(int card, int device, uint32_t vdev) {
  return command(__func__, {card, device, vdev});
}
int dcmi_get_vdevice_mode(int* mode) { return query(__func__, {}, mode); }
int dcmi_set_vdevice_mode(int mode) { return command(__func__, {mode}); }
int dcmi_get_vnpu_config_recover_mode(uint32_t* enabled) { return query(__func__, {}, enabled); }
int dcmi_set_vnpu_config_recover_mode(uint32_t enabled) { return command(__func__, {enabled}); }
int dcmi_get_device_share_enable(int card, int device, int* enabled) {
  return query(__func__, {card, device}, enabled);
}
int dcmi_set_device_share_enable(int card, int device, int enabled) {
  return command(__func__, {card, device, enabled});
}
int dcmi_get_device_share_config_recover_mode(uint32_t* enabled) { return query(__func__, {}, enabled); }
int dcmi_set_device_share_config_recover_mode(uint32_t enabled) { return command(__func__, {enabled}); }
int dcmi_get_multi_die_policy(DiePolicy* policy) { return query(__func__, {}, policy); }
int dcmi_set_multi_die_policy(DiePolicy policy) { return command(__func__, {policy}); }
int dcmi_get_driver_version(char* text, uint32_t size) { return query_text(__func__, {}, text, size); }
int dcmi_get_dcmi_version(char* text, uint32_t size) { return query_text(__func__, {}, text, size); }

int dcmiv2_init() { return initialise(__func__); }
int dcmiv2_get_device_list(int* devices, int* count, int capacity) {
  return query_list(__func__, {}, devices, count, capacity);
}
int dcmiv2_get_all_device_count(int* count) { return query(__func__, {}, count); }
int dcmiv2_get_device_type(int dev, UnitType* type) { return query(__func__, {dev}, type); }
int dcmiv2_get_chip_phy_id_by_dev_id(int dev, uint32_t* physical) { return query(__func__, {dev}, physical); }
int dcmiv2_get_dev_id_by_chip_phy_id(int physical, uint32_t* dev) { return query(__func__, {physical}, dev); }
int dcmiv2_get_device_chip_info(int dev, ChipInfoV2* info) { return query(__func__, {dev}, info); }
int dcmiv2_get_device_board_info(int dev, BoardInfo* info) { return query(__func__, {dev}, info); }
int dcmiv2_get_mainboard_id(int dev, uint32_t* id) { return query(__func__, {dev}, id); }
int dcmiv2_get_device_health(int dev, uint32_t* health) { return query(__func__, {dev}, health); }
int dcmiv2_get_device_error_code_list(int dev, int* count, uint32_t* codes, uint32_t capacity) {
  return query_list(__func__, {dev}, codes, count, capacity);
}
int dcmiv2_get_device_pcie_info(int dev, PcieInfo* info) { return query(__func__, {dev}, info); }
int dcmiv2_get_affinity_cpu_info_by_dev_id(int dev, char* cpus, int* length) {
  return query_affinity(__func__, {dev}, cpus, length);
}
int dcmiv2_get_device_die_id(int dev, DieType type, DieId* id) { return query(__func__, {dev, 0, type}, id); }
int dcmiv2_get_device_elabel_info(int dev, ElabelInfo* info) { return query(__func__, {dev}, info); }
int dcmiv2_get_topo_info_by_device_id(int dev1, int dev2, int* link) {
  return query(__func__, {dev1, 0, dev2}, link);
}
int dcmiv2_get_device_temperature(int dev, int* celsius) { return query(__func__, {dev}, celsius); }
int dcmiv2_get_device_power_info(int dev, int* deciwatts) { return query(__func__, {dev}, deciwatts); }
int dcmiv2_get_device_voltage(int dev, uint32_t* centivolts) { return query(__func__, {dev}, centivolts); }
int dcmiv2_get_device_frequency(int dev, Frequency kind, uint32_t* megahertz) {
  return query(__func__, {dev, 0, kind}, megahertz);
}
int dcmiv2_get_device_ecc_info(int dev, MemoryKind kind, EccInfo* info) {
  return query(__func__, {dev, 0, kind}, info);
}
int dcmiv2_get_device_network_health(int dev, NetworkHealth* health) {
  return query(__func__, {dev}, health);
}
int dcmiv2_get_netdev_pkt_stats_info(int dev, int port, NetworkCounters* counters) {
  return query(__func__, {dev, 0, port}, counters);
}
int dcmiv2_get_pcie_link_bandwidth_info(int dev, PcieBandwidth* bandwidth) {
  return query_rates(__func__, {dev}, bandwidth, bandwidth->sampling_ms);
}
int dcmiv2_get_rdma_bandwidth_info(int dev, int port, uint32_t sampling_ms, RdmaBandwidth* bandwidth) {
  return query_rates(__func__, {dev, 0, port, sampling_ms}, bandwidth, sampling_ms);
}
int dcmiv2_get_device_proc_mem_info(int dev, ProcMemInfo* processes, int* count) {
  return query_list(__func__, {dev}, processes, count, kMaxProcesses);
}
int dcmiv2_get_device_info(int dev, MainCommand main, uint32_t sub, void* buffer, uint32_t* size) {
  return query_info(__func__, {dev, 0, main, sub}, buffer, size);
}
int dcmiv2_get_device_share_enable(int dev, uint32_t* enabled) { return query(__func__, {dev}, enabled); }
int dcmiv2_set_device_share_enable(int dev, uint32_t enabled) { return command(__func__, {dev, 0, enabled}); }
int dcmiv2_get_device_share_config_recover_mode(uint32_t* enabled) { return query(__func__, {}, enabled); }
int dcmiv2_set_device_share_config_recover_mode(uint32_t enabled) { return command(__func__, {enabled}); }
int dcmiv2_get_driver_version(char* text, uint32_t size) { return query_text(__func__, {}, text, size); }
int dcmiv2_get_dcmi_version(char* text, uint32_t size) { return query_text(__func__, {}, text, size); }

}  // extern "C"
}  // namespace vnpu::dcmi
