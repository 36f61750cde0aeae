#pragma once

#include <string>
#include <vector>

#include "core/discover/limiter_inputs.hpp"
#include "core/lease/lease.hpp"
#include "core/limits/live_limits.hpp"
#include "core/plan/plan.hpp"

namespace vnpu {

// Returns what the live limits page of a container with these devices holds.
[[nodiscard]] std::vector<DeviceLimit> live_limits_of(const std::vector<GrantedDevice>& devices,
                                                      bool memory_by_scheduler);

// Adds the directory /.vnpu and the preload file, for devices of which at least one is limited.
void plan_limiter(const std::vector<GrantedDevice>& devices, bool memory_by_scheduler,
                  const LimiterInputs& inputs, const std::string& lease_folder, Plan& plan);

}  // namespace vnpu
