#pragma once

#include <string_view>
#include <vector>

#include "core/oci/container.hpp"
#include "core/request/foreign_quota.hpp"
#include "core/request/request_facts.hpp"
#include "core/values/amounts.hpp"

namespace vnpu {

// Limits that a scheduler set, and so has already added up.
struct SoftQuota {
  std::vector<MemoryLimit> memory;
  int compute_percent = 0;
  int weight = 0;
};

// MindCluster's policy, by its name or its number, makes its quota of AI Cores a cap, a weight or nothing.
void add_core_quota(const Setting& policy, const Setting& cores, SoftQuota& quota);

// HAMi's and MindCluster's quotas, where the limiter that should enforce them is not mounted.
[[nodiscard]] SoftQuota unenforced_quota(const Container& container, const RequestFacts& facts);

// The same quotas, where that limiter is mounted.
[[nodiscard]] std::optional<ForeignQuota> foreign_quota(const Container& container,
                                                        const RequestFacts& facts);

// Parses the text of MindCluster's npu_info.config.
[[nodiscard]] SoftQuota parse_npu_info(std::string_view text);

}  // namespace vnpu
