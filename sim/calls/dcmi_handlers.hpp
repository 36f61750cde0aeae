// One handler for each DCMI function, shared by versions 1 and 2. Arguments 0 and 1 hold the address, if the
// function has one, and its own arguments follow.
#pragma once

#include <string_view>
#include <vector>

#include "sim/calls/calls.hpp"

namespace vnpu::sim::handlers {

// The caller's devices on a card, in the order of their chip ids.
[[nodiscard]] std::vector<int> devices_on_card(const Call& call, std::int64_t card);
// The device that two arguments address, in the request's version. Returns a DCMI code.
[[nodiscard]] int resolve(const Call& call, std::size_t first_arg, int& device);

template <std::size_t Size>
void set_text(char (&field)[Size], std::string_view text) {
  text.copy(field, Size);
}

// dcmi_identity.cpp
int card_list(Call& call);
int device_list(Call& call);
int chips_in_card(Call& call);
int unit_type(Call& call);
int physical_from_logic(Call& call);
int logic_from_physical(Call& call);
int card_from_logic(Call& call);
int card_from_physical(Call& call);
int chip_info(Call& call);
int product_type(Call& call);
int board_info(Call& call);
int pcie_info(Call& call);
int cpu_affinity(Call& call);
int die_id(Call& call);
int card_label(Call& call);
int chip_label(Call& call);
int link_type(Call& call);

// dcmi_readings.cpp
int error_codes(Call& call);
int hbm_info(Call& call);
int ddr_info(Call& call);
int utilization(Call& call);
int power(Call& call);
int card_power(Call& call);
int voltage(Call& call);
int frequency(Call& call);
int process_memory(Call& call);

// dcmi_links.cpp
int ecc_info(Call& call);
int link_counters(Call& call);
int hccs_bandwidth(Call& call);
int pcie_bandwidth(Call& call);
int network_health(Call& call);
int network_counters(Call& call);
int rdma_bandwidth(Call& call);

// dcmi_settings.cpp
int device_info(Call& call);
int create_slice(Call& call);
int destroy_slice(Call& call);
int set_slice_mode(Call& call);
int set_slice_recovery(Call& call);
int set_share(Call& call);
int set_share_recovery(Call& call);
int die_policy(Call& call);
int set_die_policy(Call& call);

}  // namespace vnpu::sim::handlers
