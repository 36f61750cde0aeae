#include "device-plugin/model/occupancy.hpp"

#include <algorithm>

#include "core/decide/chip_use.hpp"
#include "core/driver/ids.hpp"

namespace vnpu::plugin {
namespace {

void forget_slice(int id, DeviceNodes& nodes) {
  std::erase(nodes.slices, id);
  std::erase(nodes.names, node_name(id));
}

void drop_covered_leases(Snapshot& host, const Grants& known) {
  std::erase_if(host.tenancy.live, [&](const Lease& lease) {
    if (std::ranges::none_of(known, [&](const Grant& grant) { return covers(grant, lease); })) return false;
    if (lease.slice) forget_slice(lease.slice->id, host.nodes);
    return true;
  });
}

// The next start frees the slice of an ended container. One that the driver would not destroy stays in the
// way.
void drop_leftovers(Snapshot& host) {
  for (const Leftover& leftover : host.tenancy.leftovers) {
    if (leftover.slice.last_failure.empty() && !leftover.node_replaced)
      forget_slice(leftover.slice.id, host.nodes);
  }
  host.tenancy.leftovers.clear();
}

// decide() must not ask for a fact, because kubelet cannot wait for the driver.
void settle_facts(Snapshot& host) {
  host.missing_chips_may_come = false;
  DriverFacts& facts = host.facts ? *host.facts : host.facts.emplace();
  for (const int chip : host.nodes.chips) {
    ChipFacts& known = facts.chips[chip];
    if (!known.state) {
      known.doubtful = true;
      known.failure =
          known.failure.value_or(Refusal{RefusalKind::host_fault, fmt::format("cannot use chip {}", chip),
                                         "the driver has not described it yet", "wait for the driver"});
    } else if (const Pool* pool = host.config.pool_of(chip);
               pool != nullptr && pool->mode == PoolMode::shared) {
      // The first pod that starts on a free chip switches share mode on.
      known.state->shared |= use_of(chip, host).claimants.empty();
    }
  }
}

void add_stand_in(GrantedDevice device, Snapshot& host) {
  host.tenancy.live.push_back(
      {.id = "granted", .devices = {std::move(device)}, .name = "of a Kubernetes pod"});
}

void add_slice_stand_in(int chip, Snapshot& host) {
  const std::vector<int> taken = use_of(chip, host).slices;
  // The highest ids are the least likely to belong to a slice that the driver listed a moment ago.
  for (int id = first_slice_id_of(chip + 1) - 1; id >= first_slice_id_of(chip); --id) {
    if (std::ranges::count(taken, id) == 0) return add_stand_in({.id = id}, host);
  }
}

// An init container passes its ids on to the containers after it, so each id counts once on a chip.
void add_stand_ins(const Grants& held, Snapshot& host) {
  std::map<std::pair<int, std::string>, DeviceIds> ids_on_chip;
  for (const Grant& grant : held) {
    for (const int chip : grant.chips) {
      for (const std::string& id : grant.ids) {
        if (chip_of_device(id).value_or(chip) == chip) ids_on_chip[{chip, grant.resource}].insert(id);
      }
    }
  }
  for (const auto& [place, ids] : ids_on_chip) {
    const int chip = place.first;
    const PoolMode mode = mode_of_device(*ids.begin());
    if (mode == PoolMode::sliced) {
      for (std::size_t count = 0; count < ids.size(); ++count) add_slice_stand_in(chip, host);
    } else {
      add_stand_in({.id = chip, .memory_limit = mode == PoolMode::shared ? ids.size() * gibibyte : 0}, host);
    }
  }
}

}  // namespace

bool covers(const Grant& grant, const Lease& lease) {
  if (!lease.pod || lease.pod->container != grant.container || grant.ids.empty()) return false;
  // containerd before 1.6.11 does not tell the runtime a pod's uid.
  if (!lease.pod->uid.empty() && lease.pod->uid != grant.pod_uid) return false;
  const PoolMode mode = mode_of_device(*grant.ids.begin());
  return std::ranges::all_of(lease.devices, [&](const GrantedDevice& device) {
    if (!grant.chips.contains(chip_of(device.id)) || is_slice_id(device.id) != (mode == PoolMode::sliced))
      return false;
    return mode != PoolMode::shared ||
           (device.memory_limit != 0 && device.memory_limit <= grant.ids.size() * gibibyte);
  });
}

Snapshot occupied_by(Snapshot host, const Grants& held, const Grants& known) {
  drop_covered_leases(host, known);
  drop_leftovers(host);
  settle_facts(host);
  add_stand_ins(held, host);
  return host;
}

}  // namespace vnpu::plugin
