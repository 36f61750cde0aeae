#pragma once

#include <cstdint>
#include <string>

namespace vnpu {

// A scheduler's quota that the scheduler's own limiter enforces, in place of ours.
struct ForeignQuota {
  std::uint64_t memory_bytes = 0;  // On each chip, or 0 for no limit.
  int compute_percent = 0;
  std::string enforcer;  // "hami-vnpu-core" or "vcann-rt".

  bool operator==(const ForeignQuota&) const = default;
};

}  // namespace vnpu
