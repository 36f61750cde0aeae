#pragma once

#include <cstdint>

// vnpu-workload reads one byte for each step from the socket that is its standard input. It answers there
// with the line "STATUS FREE TOTAL": CANN's code, and the memory that it then reports. Any other line is an
// error.
namespace vnpu::workload {

inline constexpr std::uint64_t limit_bytes = std::uint64_t{2} << 30;
inline constexpr std::uint64_t block_bytes = std::uint64_t{256} << 20;

enum class Step : char {
  open = 'o',    // Loads CANN and opens device 0.
  excess = 'e',  // Asks for more than the limit.
  plain = 'm',   // These three take one block each, and keep it.
  dvpp = 'd',
  physical = 'p',
  reset = 'r',  // Resets the device and opens it again.
  // These two answer with the total that a monitoring tool shows for device 0, in place of CANN's.
  npu_smi = 's',
  dcmi_by_handle = 'h',
  // These two launch kernels for a tenth of a second and for a second. They answer "STATUS LAUNCHES
  // MICROSECONDS".
  warm_up = 'w',
  compute = 'c',
};

}  // namespace vnpu::workload
