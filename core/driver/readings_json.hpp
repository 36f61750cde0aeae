#pragma once

#include "core/base/json.hpp"
#include "core/driver/readings.hpp"

// How readings travel from the driver's child. This is not a promised format.
namespace vnpu {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProcessMemory, pid, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChipReadings, temperature, power_deciwatts, aicore_percent, vector_percent,
                                   overall_percent, used_memory_bytes, processes, lists_processes)

}  // namespace vnpu
