#pragma once

#include <string>
#include <vector>

#include "core/lease/lease.hpp"
#include "core/plan/plan.hpp"

namespace vnpu {

// What a limit needs from the host and the image.
struct LimiterInputs {
  std::string memory_library;  // The library's bytes, or empty if the container has no such limit.
  std::string compute_library;
  std::string earlier_preload;  // The /etc/ld.so.preload that the container would have had.
};

// Reads and checks them first, since the loader merely warns of a preload that it cannot load.
[[nodiscard]] LimiterInputs find_limiter_inputs(const Container& container, bool memory, bool compute);

// Adds the folder /.vnpu and the preload file, if any device is limited.
void plan_limiter(const std::vector<GrantedDevice>& devices, LimiterInputs inputs,
                  const std::string& lease_folder, Plan& plan);

}  // namespace vnpu
