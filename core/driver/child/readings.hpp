#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/driver/child/dcmi_library.hpp"
#include "core/driver/readings.hpp"

// The DCMI calls that read a chip's sensors and counters.
namespace vnpu {

struct MemoryFigures {
  std::uint64_t total = 0;
  std::int64_t used = -1;
  bool hbm = false;
};

[[nodiscard]] MemoryFigures memory_of(const DcmiLibrary& dcmi, const ChipAddress& at);
// Returns nothing if the driver does not answer, which is different from a chip with no process.
[[nodiscard]] std::optional<std::vector<ProcessMemory>> processes_on(const DcmiLibrary& dcmi,
                                                                     const ChipAddress& at);
[[nodiscard]] ChipReadings query_readings(const DcmiLibrary& dcmi, const ChipAddress& chip,
                                          ReadingScope scope);

}  // namespace vnpu
