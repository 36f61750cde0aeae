#include "core/host/read_host.hpp"

#include <algorithm>

#include "core/base/files.hpp"
#include "core/base/waiting.hpp"
#include "core/driver/driver_install.hpp"
#include "core/driver/ids.hpp"
#include "core/host/cordons.hpp"
#include "core/host/lease_summaries.hpp"
#include "core/host/seen_chips.hpp"

namespace vnpu {
namespace {

bool has_manager_node(const DeviceNodes& nodes) {
  return nodes.has("davinci_manager") || nodes.has("davinci_manager_docker");
}

// If the chip's node is new too, the driver has restored the slice, and its new node proves nothing.
bool is_node_replaced(const OwnedSlice& slice, const std::string& dev_folder) {
  if (slice.node == 0 || slice.node_boot_id != current_boot_id() ||
      node_identity(dev_folder, chip_of(slice.id)) != slice.chip_node) {
    return false;
  }
  const std::uint64_t node = node_identity(dev_folder, slice.id);
  return node != 0 && node != slice.node;
}

Tenancy read_tenancy(const HostHandles& host, const LeaseScope& scope) {
  if (!scope.chips) return sort_by_holder(host.store.list(), host.dev_folder);
  if (!scope.others_in_summary) return sort_by_holder(host.store.list_near(*scope.chips), host.dev_folder);
  const std::map<std::string, GrantedDevice> summaries = read_lease_summaries(host.store);
  std::vector<Lease> summarised;
  bool lacks_some = false;
  const auto must_be_read = [&](const std::string& id) {
    const auto summary = summaries.find(id);
    if (summary != summaries.end()) summarised.push_back(lease_from_summary(id, summary->second));
    lacks_some |= summary == summaries.end();
    return summary == summaries.end();
  };
  Tenancy tenancy = sort_by_holder(host.store.list_near(*scope.chips, must_be_read), host.dev_folder);
  tenancy.has_summaries = !summarised.empty();
  tenancy.summaries_lack_some = lacks_some;
  tenancy.live.insert(tenancy.live.end(), std::make_move_iterator(summarised.begin()),
                      std::make_move_iterator(summarised.end()));
  return tenancy;
}

// Other starts and deletes have gone on since the driver was asked.
void drop_outdated_facts(const Tenancy& tenancy_before, const DeviceNodes& nodes_before, const Snapshot& now,
                         DriverFacts& facts) {
  for (const int slice : nodes_before.slices) {
    // The driver's list would still count the cores of a slice that has gone.
    if (!now.nodes.has_device(slice)) facts.chips[chip_of(slice)].slices.reset();
  }
  for (const Lease& lease : now.tenancy.live) {
    for (const GrantedDevice& device : lease.devices) {
      const ChipFacts& known = facts.of(device.id);
      // The start of a new tenant may have switched share mode on.
      if (known.confirmed && known.state && !known.state->shared &&
          std::ranges::count(tenancy_before.live, lease.id, &Lease::id) == 0) {
        facts.chips[device.id].confirmed = false;
      }
    }
  }
}

}  // namespace

DeviceNodes await_driver_nodes(const HostHandles& host) {
  DeviceNodes nodes;
  wait_until(host.config.device_wait, [&] {
    nodes = list_device_nodes(host.dev_folder);
    return has_manager_node(nodes) && !nodes.chips.empty();
  });
  if (!has_manager_node(nodes)) throw Error(missing_node(nodes, "davinci_manager"));
  if (!nodes.chips.empty()) return nodes;
  throw Error(check_place_of_node(nodes, "davinci0")
                  .value_or(missing_node(nodes, "davinci0 or any other chip's node")));
}

Snapshot read_nodes(const HostHandles& host, DeviceNodes nodes, const std::string& driver_folder) {
  Snapshot snapshot{.config = host.config, .nodes = std::move(nodes)};
  // The driver of an A3 loads this file into each die, so the chips need not be asked.
  snapshot.has_two_die_driver = stat_path(driver_folder + "/device/ascend_910_93_syscfg.bin").has_value();
  const SeenChips seen = read_seen_chips(host);
  snapshot.missing_chips = seen.missing_from(snapshot.nodes);
  snapshot.missing_chips_may_come = !snapshot.missing_chips.empty() && !seen.was_waited_for(host);
  snapshot.chips_to_note = snapshot.nodes.chips.size() + snapshot.missing_chips.size() != seen.chips.size();
  return snapshot;
}

Leftover observe_leftover(Lease lease, OwnedSlice slice, const std::string& dev_folder) {
  Leftover leftover{.lease = std::move(lease), .slice = std::move(slice)};
  if (const std::optional<PendingCall>& call = leftover.slice.pending) {
    leftover.call_may_land = call->may_still_land();
    leftover.call_is_running = leftover.call_may_land && !has_ended(call->worker);
  }
  leftover.node_replaced = is_node_replaced(leftover.slice, dev_folder);
  return leftover;
}

Tenancy sort_by_holder(LeaseListing listing, const std::string& dev_folder) {
  Tenancy tenancy;
  for (Lease& lease : listing.leases) {
    if (!is_gone(lease.holder)) {
      tenancy.live.push_back(std::move(lease));
    } else if (std::optional<OwnedSlice> slice = lease.slice) {
      tenancy.leftovers.push_back(observe_leftover(std::move(lease), std::move(*slice), dev_folder));
    } else {
      tenancy.ended.push_back(std::move(lease));
    }
  }
  // Damage is no proof that a container has ended. Where the id names a chip, that chip stays taken.
  for (const DamagedLease& damaged : listing.damaged) {
    if (const std::optional<int> chip = chip_in_lease_id(damaged.id); chip && !damaged.has_ended)
      tenancy.live.push_back(
          {.id = damaged.id, .devices = {{.id = *chip}}, .container = "with a damaged lease"});
  }
  return tenancy;
}

void refresh_tenancy(const HostHandles& host, Snapshot& snapshot, const LeaseScope& scope) {
  const Tenancy tenancy_before =
      std::exchange(snapshot.tenancy, read_tenancy(host, snapshot.needs_every_lease ? LeaseScope() : scope));
  // The nodes come second, so that a slice whose lease has just been removed is not seen without that lease.
  const DeviceNodes nodes_before = std::exchange(snapshot.nodes, list_device_nodes(host.dev_folder));
  std::erase_if(snapshot.missing_chips, [&](int chip) { return snapshot.nodes.has_device(chip); });
  snapshot.cordons = read_cordons(host.store.folder());
  snapshot.seconds_since_boot = seconds_since_boot();
  if (snapshot.facts) drop_outdated_facts(tenancy_before, nodes_before, snapshot, *snapshot.facts);
}

Snapshot read_snapshot(const HostHandles& host) {
  PathChecker paths(is_rootless());
  Snapshot snapshot = read_nodes(host, list_device_nodes(host.dev_folder),
                                 find_driver_folder(host.config.driver_prefix, paths));
  if (!is_rootless()) refresh_tenancy(host, snapshot);
  answer(host, {.topic = Question::stored_facts}, snapshot);
  return snapshot;
}

}  // namespace vnpu
