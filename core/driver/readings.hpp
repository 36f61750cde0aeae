#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// What the driver measures on a chip. A number is -1, and a list is empty, if the chip has no such sensor or
// the call failed.
namespace vnpu {

// How much of a chip one call reads.
enum class ReadingScope {
  usage,      // This reads the load, the memory and the processes.
  sensors,    // This reads the same, and also ChipReadings::sensors.
  counters,   // This reads only ChipReadings::counters.
  bandwidth,  // This reads only ChipReadings::bandwidth, for which the driver samples for half a second.
};

struct ProcessMemory {
  int pid = 0;  // The pid is that of the host's PID namespace.
  std::uint64_t bytes = 0;
};

struct ChipSensors {
  std::string full_name;  // This is the name, type and version, such as "910B3-Ascend-V1".
  std::string serial_number;
  int centivolts = -1;
  int aicore_megahertz = -1;
  int cube_percent = -1;
  int hbm_percent = -1;
  int hbm_temperature = -1;
  int hbm_bandwidth_percent = -1;
  int network_healthy = -1;  // This is 1 if the chip's own network port is healthy, and 0 if it is not.
  std::vector<std::uint32_t> error_codes;
  std::map<int, int> slice_aicore_percent;  // The key is the slice's id. Only a 310P measures this.
};

// Figures that nothing but the monitor's metrics uses. Each key is the name of its metric after a common
// start.
using NamedFigures = std::map<std::string, double>;

struct ChipCounters {
  NamedFigures hbm_ecc;
  NamedFigures hccs;
  NamedFigures sio;
  NamedFigures network;
};

struct ChipBandwidth {
  NamedFigures hccs;
  NamedFigures network;
  NamedFigures pcie_lowest;
  NamedFigures pcie_highest;
  NamedFigures pcie_average;
};

struct ChipReadings {
  int temperature = -1;
  int power_deciwatts = -1;
  int aicore_percent = -1;
  int vector_percent = -1;
  int overall_percent = -1;
  std::int64_t used_memory_bytes = -1;
  std::vector<ProcessMemory> processes;
  bool lists_processes = false;  // Without this, an empty list says nothing.
  ChipSensors sensors;
  ChipCounters counters;
  ChipBandwidth bandwidth;
};

}  // namespace vnpu
