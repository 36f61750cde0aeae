#pragma once

#include <string>

#include "core/plan/plan.hpp"

namespace vnpu {

// Writes the plan's files, which is the first step of applying it. They are removed with their lease.
void write_generated_files(const Plan& plan, const std::string& mount_label);

}  // namespace vnpu
