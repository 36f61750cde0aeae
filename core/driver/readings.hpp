#pragma once

#include <cstdint>
#include <vector>

namespace vnpu {

// How much of a chip one call reads.
enum class ReadingScope { usage };

struct ProcessMemory {
  int pid = 0;  // In the host's PID namespace.
  std::uint64_t bytes = 0;
};

// Each is -1 where the chip has no such sensor, or the call failed.
struct ChipReadings {
  int temperature = -1;
  int power_deciwatts = -1;
  int aicore_percent = -1;
  int vector_percent = -1;
  int overall_percent = -1;
  std::int64_t used_memory_bytes = -1;
  std::vector<ProcessMemory> processes;
  bool lists_processes = false;  // Otherwise an empty list says nothing.
};

}  // namespace vnpu
