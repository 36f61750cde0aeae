#pragma once

#include <string>
#include <vector>

#include "core/base/json.hpp"
#include "core/plan/plan.hpp"

namespace vnpu {

inline constexpr const char* cdi_kind = "huawei.com/npu";

struct CdiDevice {
  std::string name;
  Plan plan;
};

// A CDI file. `common` is the plan for no device, and each device's entry holds what its plan adds to that.
[[nodiscard]] Json cdi_file(const Plan& common, const std::vector<CdiDevice>& devices);

}  // namespace vnpu
