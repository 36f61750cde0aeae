#pragma once

#include <string>
#include <vector>

#include "core/discover/limiter_inputs.hpp"
#include "core/lease/lease.hpp"
#include "core/plan/plan.hpp"

namespace vnpu {

// Adds the directory /.vnpu and the preload file, for devices of which at least one is limited.
void plan_limiter(const std::vector<GrantedDevice>& devices, const LimiterInputs& inputs,
                  const std::string& lease_folder, Plan& plan);

}  // namespace vnpu
