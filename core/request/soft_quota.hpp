#pragma once

#include <string_view>
#include <vector>

#include "core/oci/container.hpp"
#include "core/request/values.hpp"

namespace vnpu {

// Limits that a scheduler set, and so has already added up.
struct SoftQuota {
  std::vector<MemoryLimit> memory;
  int compute_percent = 0;
};

// HAMi's and MindCluster's quotas, where the limiter that should enforce them is not mounted.
[[nodiscard]] SoftQuota read_unenforced_quota(const Container& container);

// MindCluster's npu_info.config: the one that the container has, whoever enforces it, and any text.
[[nodiscard]] SoftQuota read_npu_info_quota(const Container& container);
[[nodiscard]] SoftQuota parse_npu_info(std::string_view text);

}  // namespace vnpu
