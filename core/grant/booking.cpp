#include "core/grant/booking.hpp"

#include <algorithm>

namespace vnpu {
namespace {

// containerd before 1.6.11 passes no uid.
bool is_same_pod(const Pod& one, const Pod& other) {
  return one.uid == other.uid && one.namespace_name == other.namespace_name && one.name == other.name;
}

// A scheduler's annotation describes the pod. Two containers that both took it would get it twice.
void check_annotation_unclaimed(const Lease& lease, const std::vector<Lease>& live) {
  if (!lease.scheduled || !lease.pod) return;
  for (const Lease& other : live) {
    if (other.scheduled && other.pod && is_same_pod(*other.pod, *lease.pod) &&
        other.pod->container != lease.pod->container) {
      throw Error("cannot use 'scheduled'",
                  fmt::format("the scheduler's annotation names no container, and {} has taken it",
                              other.holder_name()),
                  "say 'scheduled' in one container of the pod only");
    }
  }
}

}  // namespace

Booking::Booking(Host& host)
    : host_(host),
      lock_(host.is_read_only() ? UniqueFd() : host.store().lock()),
      tenancy_(take_stock(host)),
      nodes_(host.nodes()) {}

Grant Booking::record(Lease lease) const {
  check_annotation_unclaimed(lease, tenancy_.live);
  fill_in_device_ids(lease);
  try {
    if (!host_.is_read_only()) host_.store().write(lease);
  } catch (const Error&) {
    host_.store().remove(lease.id);
    throw;
  }
  return {.lease = std::move(lease), .slices_to_reclaim = !tenancy_.ended_slices.empty()};
}

UniqueFd take_chip(Host& host, int chip) {
  if (host.is_read_only()) return {};
  UniqueFd lock = host.store().lock_chip(chip, chip_lock_wait(host));
  if (!lock) {
    throw DriverError(fmt::format("cannot use chip {}", chip),
                      "other starts have been waiting on its driver for too long",
                      "check 'npu-smi info' on the host, and try again");
  }
  reclaim_slices_of(host, chip);
  return lock;
}

std::vector<Chip> usable_chips(Host& host) {
  const Inventory& inventory = host.fresh_inventory();
  const DeviceNodes nodes = host.nodes();
  std::vector<Chip> chips;
  std::ranges::copy_if(inventory.chips, std::back_inserter(chips), [&](const Chip& chip) {
    return inventory.state_of(chip.id).health == 0 && host.config().allows(chip.id) &&
           nodes.has_device(chip.id);
  });
  if (chips.empty()) {
    throw Error("cannot choose a chip", R"(none is both healthy and in "allowed_devices")",
                "see 'vnpuctl list'");
  }
  return chips;
}

int reluctance_to_take(const ChipUse& use, const ChipState& state) {
  return (use.is_free() && state.processes > 0 ? 4 : 0) + (use.seen_by_privileged ? 2 : 0);
}

}  // namespace vnpu
