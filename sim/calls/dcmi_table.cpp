#include <algorithm>

#include "abi/dcmi.hpp"
#include "sim/calls/dcmi_handlers.hpp"

namespace vnpu::sim {
namespace {

using namespace handlers;

enum Scope { host_wide, per_chip };

struct DcmiFunction {
  std::string_view v1;  // After "dcmi_".
  std::string_view v2;  // After "dcmiv2_".
  Scope scope;
  int (*handler)(Call&);
};

int give_flag(const Call& call, bool flag) { return call.give(std::uint32_t{flag}); }
int driver_version(Call& call) { return call.give_text(call.machine.settings.driver_version); }

// clang-format off
constexpr DcmiFunction dcmi_functions[] = {
    {"init", "init", host_wide, [](Call&) { return dcmi::kOk; }},
    {"get_card_list", "", host_wide, card_list},
    {"get_card_num_list", "", host_wide, card_list},
    {"", "get_device_list", host_wide, device_list},
    {"", "get_all_device_count", host_wide,
     [](Call& call) { return call.give(static_cast<int>(call.caller.devices.size())); }},
    {"get_device_num_in_card", "", host_wide, chips_in_card},
    {"get_device_id_in_card", "", host_wide, chips_in_card},
    {"get_device_type", "get_device_type", host_wide, unit_type},
    {"get_device_logic_id", "", per_chip, [](Call& call) { return call.give(call.logic_of(call.device)); }},
    {"get_device_phyid_from_logicid", "get_chip_phy_id_by_dev_id", host_wide, physical_from_logic},
    {"get_device_logicid_from_phyid", "get_dev_id_by_chip_phy_id", host_wide, logic_from_physical},
    {"get_card_id_device_id_from_logicid", "", host_wide, card_from_logic},
    {"get_card_id_device_id_from_phyid", "", host_wide, card_from_physical},
    {"get_device_chip_info", "", per_chip, chip_info},
    {"get_device_chip_info_v2", "get_device_chip_info", per_chip, chip_info},
    {"get_product_type", "", per_chip, product_type},
    {"get_device_board_info", "get_device_board_info", per_chip, board_info},
    {"get_mainboard_id", "get_mainboard_id", per_chip,
     [](Call& call) { return call.give(call.model().family == Family::a3 ? 0x18U : 0U); }},
    {"get_device_health", "get_device_health", per_chip, [](Call& call) { return call.give(call.chip().health); }},
    {"get_device_errorcode_v2", "get_device_error_code_list", per_chip, error_codes},
    {"get_device_pcie_info_v2", "get_device_pcie_info", per_chip, pcie_info},
    {"get_affinity_cpu_info_by_device_id", "get_affinity_cpu_info_by_dev_id", per_chip, cpu_affinity},
    {"get_device_die_v2", "get_device_die_id", per_chip, die_id},
    {"get_card_elabel_v2", "", host_wide, card_label},
    {"", "get_device_elabel_info", per_chip, chip_label},
    {"get_topo_info_by_device_id", "get_topo_info_by_device_id", per_chip, link_type},
    {"get_device_hbm_info", "get_device_hbm_info", per_chip, hbm_info},
    {"get_hbm_info", "", per_chip, hbm_info},
    {"get_device_memory_info_v3", "", per_chip, ddr_info},
    {"get_device_utilization_rate", "get_device_utilization_rate", per_chip, utilization},
    {"get_device_temperature", "get_device_temperature", per_chip,
     [](Call& call) { return call.give(call.chip().temperature); }},
    {"get_device_power_info", "get_device_power_info", per_chip, power},
    {"mcu_get_power_info", "", host_wide, card_power},
    {"get_device_voltage", "get_device_voltage", per_chip, voltage},
    {"get_device_frequency", "get_device_frequency", per_chip, frequency},
    {"get_device_ecc_info", "get_device_ecc_info", per_chip, ecc_info},
    {"get_hccs_link_bandwidth_info", "", per_chip, hccs_bandwidth},
    {"get_pcie_link_bandwidth_info", "get_pcie_link_bandwidth_info", per_chip, pcie_bandwidth},
    {"get_device_network_health", "get_device_network_health", per_chip, network_health},
    {"get_netdev_pkt_stats_info", "get_netdev_pkt_stats_info", per_chip, network_counters},
    {"get_rdma_bandwidth_info", "get_rdma_bandwidth_info", per_chip, rdma_bandwidth},
    {"get_device_resource_info", "get_device_proc_mem_info", per_chip, process_memory},
    {"get_device_info", "get_device_info", per_chip, device_info},
    {"create_vdevice", "", per_chip, create_slice},
    {"set_destroy_vdevice", "", per_chip, destroy_slice},
    {"get_vdevice_mode", "", host_wide,
     [](Call& call) { return give_flag(call, call.machine.settings.slices_for_vms); }},
    {"set_vdevice_mode", "", host_wide, set_slice_mode},
    {"get_vnpu_config_recover_mode", "", host_wide,
     [](Call& call) { return give_flag(call, call.machine.settings.slice_recovery); }},
    {"set_vnpu_config_recover_mode", "", host_wide, set_slice_recovery},
    {"get_device_share_enable", "get_device_share_enable", per_chip,
     [](Call& call) { return give_flag(call, call.chip().shared); }},
    {"set_device_share_enable", "set_device_share_enable", per_chip, set_share},
    {"get_device_share_config_recover_mode", "get_device_share_config_recover_mode", host_wide,
     [](Call& call) { return give_flag(call, call.machine.settings.share_recovery); }},
    {"set_device_share_config_recover_mode", "set_device_share_config_recover_mode", host_wide, set_share_recovery},
    {"get_multi_die_policy", "", host_wide, die_policy},
    {"set_multi_die_policy", "", host_wide, set_die_policy},
    {"get_driver_version", "get_driver_version", host_wide, driver_version},
    {"get_dcmi_version", "get_dcmi_version", host_wide, driver_version}};
// clang-format on

// Returns null for a function that this model's version of DCMI does not have.
const DcmiFunction* find_dcmi_function(const Call& call) {
  const std::string_view full_name = call.request.name();
  const bool v2 = full_name.starts_with("dcmiv2_");
  if (v2 != (call.model().family == Family::ascend950)) return nullptr;

  const std::string_view name = full_name.substr(full_name.find('_') + 1);
  const auto* function = std::ranges::find(dcmi_functions, name, v2 ? &DcmiFunction::v2 : &DcmiFunction::v1);
  return name.empty() || function == std::end(dcmi_functions) ? nullptr : function;
}

}  // namespace

int addressed_dcmi_device(const Call& call) {
  const DcmiFunction* function = find_dcmi_function(call);
  int device = -1;
  const bool found =
      function != nullptr && function->scope == per_chip && resolve(call, 0, device) == dcmi::kOk;
  return found ? device : -1;
}

int answer_dcmi(Call& call) {
  const DcmiFunction* function = find_dcmi_function(call);
  if (function == nullptr) return dcmi::kUnsupported;
  if (function->v1 != "init" && !call.request.dcmi_initialised) {
    return function->handler == card_list || function->handler == device_list ? dcmi::kInternalError
                                                                              : dcmi::kNotReady;
  }
  if (function->scope == per_chip) {
    if (const int code = resolve(call, 0, call.device); code != dcmi::kOk) return code;
  }
  return function->handler(call);
}

void add_dcmi_names(std::vector<std::string>& names) {
  for (const DcmiFunction& function : dcmi_functions) {
    if (!function.v1.empty()) names.push_back("dcmi_" + std::string(function.v1));
    if (!function.v2.empty()) names.push_back("dcmiv2_" + std::string(function.v2));
  }
}

}  // namespace vnpu::sim
