#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/host/snapshot.hpp"

// What to do with the slice of a lease whose holder is gone. Such a lease is in one of these states:
//
//     no call unanswered       The slice is destroyed if it is ours and unused, and the lease is removed.
//     a create unanswered      If the slice is there, the create has landed, and it goes on as above. If not,
//                              the lease stays until the call can no longer land.
//     a destroy unanswered     The slice is destroyed if it is still there. The lease stays until the call
//     can
//                              no longer land, so that the late call cannot remove another container's slice.
namespace vnpu {

struct ReclaimStep {
  bool is_ours = false;  // The slice that has the id now is the one that we made.
  bool destroy = false;
  bool remove_lease = false;
  std::string why_kept;  // Set unless the lease is removed.
};

[[nodiscard]] ReclaimStep plan_reclaim(const Leftover& leftover, const ChipSlices& listed,
                                       const std::vector<Lease>& live);

// A start tries this often to free a leftover that is in its way.
inline constexpr int max_reclaim_tries = 3;

// Why a start cannot get rid of a leftover, or nothing if it can.
[[nodiscard]] std::optional<std::string> why_stuck(const Leftover& leftover, const ChipSlices& listed,
                                                   const Snapshot& snapshot);

// Whether a call for the leftover has failed or gone unanswered.
[[nodiscard]] bool is_troubled(const Leftover& leftover);

// Whether the leftover divides its chip, or may yet do so.
[[nodiscard]] bool divides_chip(const Leftover& leftover, const DeviceNodes& nodes);

}  // namespace vnpu
