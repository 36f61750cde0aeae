#pragma once

#include <chrono>
#include <cstdint>

#include "abi/operators.hpp"

namespace vnpu::workload {

// This keeps device 0 busy with a ready-made operator. What it takes lasts until the process ends.
class KernelLoop {
 public:
  struct Result {
    cann::Status status = cann::ok;
    std::uint64_t launches = 0;
    std::uint64_t microseconds = 0;
  };

  // The first call also loads the operator, which takes CANN a while and is not timed.
  [[nodiscard]] Result run_for(std::chrono::milliseconds time);

 private:
  [[nodiscard]] cann::Status prepare();
  [[nodiscard]] cann::Status launch_and_wait(std::uint64_t launches);

  cann::Stream stream_ = nullptr;
  cann::Tensor tensor_ = nullptr;
  void* workspace_ = nullptr;
  std::uint64_t workspace_size_ = 0;
};

}  // namespace vnpu::workload
