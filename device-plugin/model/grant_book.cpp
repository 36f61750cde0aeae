#include "device-plugin/model/grant_book.hpp"

#include <algorithm>

#include "device-plugin/model/occupancy.hpp"

namespace vnpu::plugin {
namespace {

// kubelet writes its checkpoint before it admits the next container. A slower disk therefore only makes the
// offer wrong for a moment, and never gives the same memory to two pods.
constexpr std::chrono::seconds checkpoint_delay(3);
// A container that runs on for longer without a grant is not stopping, and its room must not be offered.
constexpr std::chrono::seconds time_to_stop(60);

}  // namespace

void GrantBook::read_checkpoint(Grants recorded, const std::vector<Lease>& live_leases, Time now) {
  const auto is_old = [&](const Recent& recent) { return now - recent.when > checkpoint_delay; };
  std::erase_if(added_, is_old);
  std::erase_if(released_, is_old);
  recorded_ = std::move(recorded);
  // Once kubelet has recorded a grant, the checkpoint alone says when it ends.
  std::erase_if(added_, [&](const Recent& added) {
    return std::ranges::any_of(recorded_, [&](const Grant& grant) {
      return grant.resource == added.grant.resource && grant.ids == added.grant.ids &&
             grant.chips == added.grant.chips && std::ranges::count(known_, grant, &Recent::grant) == 0;
    });
  });
  std::erase_if(known_, [&](const Recent& known) {
    return now - known.when > time_to_stop || std::ranges::count(recorded_, known.grant) != 0 ||
           std::ranges::none_of(live_leases, [&](const Lease& lease) { return covers(known.grant, lease); });
  });
  for (const Grant& grant : recorded_) known_.push_back({grant, now});
}

void GrantBook::add(Grant grant, Time now) { added_.push_back({std::move(grant), now}); }

void GrantBook::release(const std::string& resource, const DeviceIds& free_ids, Time now) {
  std::erase_if(added_, [&](const Recent& added) { return holds_any(added.grant, resource, free_ids); });
  for (const Grant& grant : recorded_) {
    if (holds_any(grant, resource, free_ids)) released_.push_back({grant, now});
  }
}

Grants GrantBook::held() const {
  Grants grants = recorded_;
  for (const Recent& released : released_) std::erase(grants, released.grant);
  for (const Recent& added : added_) grants.push_back(added.grant);
  return grants;
}

Grants GrantBook::with_known_containers() const {
  Grants grants(known_.size());
  std::ranges::transform(known_, grants.begin(), &Recent::grant);
  return grants;
}

std::set<std::string> GrantBook::unlisted_pods(const std::vector<Holding>& holdings) const {
  std::set<std::string> pods;
  for (const Grant& grant : recorded_) pods.insert(grant.pod_uid);
  for (const Grant& grant : recorded_) {
    const auto is_this_grant = [&](const Holding& holding) {
      return holding.resource == grant.resource && holding.ids == grant.ids;
    };
    if (std::ranges::any_of(holdings, is_this_grant)) pods.erase(grant.pod_uid);
  }
  return pods;
}

}  // namespace vnpu::plugin
