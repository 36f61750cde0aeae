#pragma once

#include "core/base/json.hpp"
#include "core/driver/readings.hpp"

// How readings travel from the driver's child. This is not a promised format.
namespace vnpu {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProcessMemory, pid, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChipSensors, full_name, serial_number, centivolts, aicore_megahertz,
                                   cube_percent, hbm_percent, hbm_temperature, hbm_bandwidth_percent,
                                   network_healthy, error_codes, slice_aicore_percent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChipCounters, hbm_ecc, hccs, sio, network)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChipBandwidth, hccs, network, pcie_lowest, pcie_highest, pcie_average)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChipReadings, temperature, power_deciwatts, aicore_percent, vector_percent,
                                   overall_percent, used_memory_bytes, processes, lists_processes, sensors,
                                   counters, bandwidth)

}  // namespace vnpu
