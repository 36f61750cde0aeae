#pragma once

#include <string>
#include <vector>

#include "core/oci/container.hpp"
#include "core/request/soft_quota.hpp"

namespace vnpu {

// What a scheduler assigned to a pod.
struct Assignment {
  std::vector<int> ids;
  std::vector<std::string> die_ids;
  std::string slice_template;
  SoftQuota quota;
};

// Reads Koordinator's, HAMi's or Volcano's annotations, for a container that says `scheduled`.
[[nodiscard]] Assignment read_assignment(const StringMap& annotations);

}  // namespace vnpu
