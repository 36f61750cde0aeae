#include "core/decide/leftovers.hpp"

#include <algorithm>

namespace vnpu {
namespace {

constexpr std::size_t longest_reported_template = 16;

}  // namespace

ReclaimStep plan_reclaim(const Leftover& leftover, const ChipSlices& listed, const std::vector<Lease>& live) {
  const OwnedSlice& slice = leftover.slice;
  const Slice* found = listed.find(slice.id);
  const std::string unanswered =
      fmt::format("an unanswered driver call for slice {} may still take effect", slice.id);
  if (found == nullptr || leftover.node_replaced ||
      found->template_name != slice.template_name.substr(0, longest_reported_template)) {
    return leftover.call_may_land ? ReclaimStep{.why_kept = unanswered} : ReclaimStep{.remove_lease = true};
  }
  if (found->used)
    return {.is_ours = true, .why_kept = fmt::format("the driver reports slice {} in use", slice.id)};
  const auto other =
      std::ranges::find_if(live, [&](const Lease& lease) { return lease.find(slice.id) != nullptr; });
  if (other != live.end())
    return {.is_ours = true, .why_kept = fmt::format("{} has slice {}", other->holder_name(), slice.id)};
  // The node is recorded when the slice is first seen, so a call after that is a destroy.
  if (leftover.call_may_land && !slice.node_boot_id.empty())
    return {.is_ours = true, .destroy = true, .why_kept = unanswered};
  return {.is_ours = true, .destroy = true, .remove_lease = true};
}

std::optional<std::string> why_stuck(const Leftover& leftover, const ChipSlices& listed,
                                     const Snapshot& snapshot) {
  const auto failed = snapshot.failed_reclaims.find(leftover.lease.id);
  if (failed != snapshot.failed_reclaims.end() && failed->second.tries >= max_reclaim_tries)
    return failed->second.reason;
  // Another process is freeing it, and the start can wait for that.
  if (leftover.call_is_running) return std::nullopt;
  ReclaimStep step = plan_reclaim(leftover, listed, snapshot.tenancy.live);
  return step.remove_lease ? std::nullopt : std::optional(std::move(step.why_kept));
}

bool is_troubled(const Leftover& leftover) {
  return (leftover.call_may_land && !leftover.call_is_running) || !leftover.slice.last_failure.empty();
}

bool divides_chip(const Leftover& leftover, const DeviceNodes& nodes) {
  return leftover.call_may_land || nodes.has_device(leftover.slice.id);
}

}  // namespace vnpu
