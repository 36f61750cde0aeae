// These functions read the size of the process's first NPU in the ways that monitoring tools do. They return
// bytes, or 0 if that way does not work on this host.
#pragma once

#include <cstdint>

namespace vnpu::workload {

[[nodiscard]] std::uint64_t total_in_npu_smi();

// Python's ctypes looks functions up on a handle of the library, which passes by the DCMI hooks.
[[nodiscard]] std::uint64_t total_in_dcmi_by_handle();

}  // namespace vnpu::workload
