#pragma once

#include "core/driver/child/dcmi_library.hpp"
#include "core/driver/readings.hpp"

// The DCMI calls that read a chip's error counters, its links to other chips and its network port.
namespace vnpu {

[[nodiscard]] ChipCounters query_counters(const DcmiLibrary& dcmi, const ChipAddress& chip);
[[nodiscard]] ChipBandwidth query_bandwidth(const DcmiLibrary& dcmi, const ChipAddress& chip);

}  // namespace vnpu
