// How a program tells the simulator how long a kernel runs: every launch function takes a pointer called
// `args` (`task` for the FFTS and STARS launches), and that points to a Kernel. Null means no time at all.
// The function, binary, descriptor and configuration arguments are not read.
//
//   vnpu::sim::Kernel kernel{.nanoseconds = 50'000};
//   aclrtLaunchKernel(nullptr, 1, &kernel, sizeof kernel, stream);
//
// A launch returns at once, unless its stream already holds `stream_depth` tasks. A graph takes as long as
// the kernels captured into it. An event's time is the moment its stream reaches it, so the time between two
// events grows when other streams or containers use the chip meanwhile. A chip runs one kernel at a time, and
// the streams with work take turns kernel by kernel.
#pragma once

#include <cstdint>

namespace vnpu::sim {

struct Kernel {
  std::int64_t nanoseconds;
};

inline constexpr std::uint64_t stream_depth = 2048;

// Codes of the runtime, beyond those in abi/cann.hpp.
namespace runtime_code {
inline constexpr std::int32_t event_has_no_time =
    107006;  // Not recorded, not reached, or made without a time line.
inline constexpr std::int32_t events_reversed = 107007;
inline constexpr std::int32_t stream_not_captured = 107029;
inline constexpr std::int32_t capture_invalidated = 507903;
}  // namespace runtime_code

}  // namespace vnpu::sim
