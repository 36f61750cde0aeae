#include "core/grant/chip_grant.hpp"

#include <algorithm>
#include <map>

#include "core/base/text.hpp"
#include "core/driver/ids.hpp"
#include "core/grant/booking.hpp"
#include "core/grant/placement.hpp"
#include "core/grant/presence.hpp"
#include "core/grant/slice_choice.hpp"

namespace vnpu {
namespace {

// A whole chip needs no facts, and so no driver.
ChipClaim claim_chip(Host& host, const Request& request, const Lease& lease, int chip) {
  ChipClaim claim{.device = {.id = chip, .compute_percent = request.compute_percent},
                  .privileged = lease.privileged,
                  .memory_by_scheduler = request.memory_by_scheduler,
                  .compute_by_scheduler = request.compute_by_scheduler};
  if (!request.is_limited()) return claim;
  claim.chip_memory = facts_of(host, chip).memory_bytes;
  claim.device.memory_limit = request.memory_on(claim.chip_memory);
  claim.shared = host.inventory().state_of(chip).shared;
  return claim;
}

// Only a chip that still has slices can be in the way, and only then is the driver needed.
void clear_ended_slices(Host& host, const std::vector<int>& chips, const DeviceNodes& nodes) {
  for (const int chip : chips) {
    if (!nodes.slices_of(chip).empty()) (void)take_chip(host, chip);
  }
}

Grant grant_named_chips(Host& host, const Request& request, Lease lease, const std::vector<int>& ids,
                        const DeviceNodes& nodes) {
  std::vector<ChipClaim> claims(ids.size());
  std::ranges::transform(ids, claims.begin(),
                         [&](int chip) { return claim_chip(host, request, lease, chip); });
  if (!lease.privileged || request.is_limited()) clear_ended_slices(host, ids, nodes);

  const Booking booking(host);
  std::vector<std::string> warnings;
  for (const ChipClaim& claim : claims) {
    const ChipUse use = booking.use(claim.device.id);
    admit_to_chip(claim, use, host.config());
    if (!claim.device.is_limited() && !claim.privileged && !use.tenants.empty()) {
      warnings.push_back(
          fmt::format("chip {} is also held by {}; unless it is in share mode, the driver will refuse one of "
                      "them with -8020",
                      use.chip, name_holders(use.tenants)));
    }
    lease.devices.push_back(claim.device);
  }
  Grant granted = booking.record(std::move(lease));
  granted.warnings = std::move(warnings);
  return granted;
}

// Why `auto` cannot take this chip, or nothing if it can.
std::optional<std::string> obstacle(const ChipClaim& claim, const ChipUse& use, const Config& config) {
  if (use.held_whole || (!claim.device.is_limited() && !use.tenants.empty())) {
    return fmt::format("chip {} is held by {}", use.chip, name_holders(use.tenants));
  }
  if (!use.slices.empty()) return fmt::format("chip {} is divided into {}", use.chip, name_slices(use));
  try {
    admit_to_chip(claim, use, config);
    return std::nullopt;
  } catch (const Error& error) {
    return std::string(error.what_and_cause());
  }
}

Candidate as_candidate(const ChipClaim& claim, const ChipUse& use, const ChipState& state) {
  const double memory = claim.chip_memory == 0
                            ? 0
                            : static_cast<double>(use.memory_limits) / static_cast<double>(claim.chip_memory);
  // Limited containers go where others can join them, and whole ones leave those chips alone.
  const int wrong_mode = state.shared == claim.device.is_limited() ? 0 : 1;
  return {use.chip, std::max(memory, use.compute_caps / 100.0), reluctance_to_take(use, state) + wrong_mode};
}

Error no_room(int wanted, std::size_t fitting, const std::vector<std::string>& obstacles) {
  const std::string what =
      wanted == 1 ? "cannot find a chip with room" : fmt::format("cannot find {} chips with room", wanted);
  std::string cause = fitting == 0 ? "none has any" : fmt::format("only {} can take the request", fitting);
  if (fitting >= static_cast<std::size_t>(wanted))
    cause = fmt::format("the {} that have room are not linked to each other, or are single dies of a pair",
                        fitting);
  if (!obstacles.empty())
    cause += fmt::format(" ({}{})", obstacles.front(), obstacles.size() > 1 ? ", and so on" : "");
  return {what, cause, "ask for less, or see who holds what with 'vnpuctl status'"};
}

Grant grant_chosen_chips(Host& host, const Request& request, Lease lease) {
  const Inventory& inventory = host.fresh_inventory();
  const Topology topology = with_known_links(host.driver().topology(), inventory.chips, host.chip_table());
  std::map<int, ChipClaim> claims;
  for (const Chip& chip : usable_chips(host)) {
    if (chip.memory_bytes != 0 || !request.is_limited())
      claims[chip.id] = claim_chip(host, request, lease, chip.id);
  }
  if (!host.is_read_only() && !host.nodes().slices.empty()) reclaim_all(host, chip_lock_wait(host));

  const Booking booking(host);
  std::vector<Candidate> candidates;
  std::vector<std::string> obstacles;
  for (const auto& [chip, claim] : claims) {
    const ChipUse use = booking.use(chip);
    if (auto why = obstacle(claim, use, host.config())) {
      obstacles.push_back(std::move(*why));
    } else {
      candidates.push_back(as_candidate(claim, use, inventory.state_of(chip)));
    }
  }
  const auto chosen =
      choose_chips(candidates, request.devices.count, inventory.chips, topology, host.config().placement);
  if (chosen.empty()) throw no_room(request.devices.count, candidates.size(), obstacles);
  for (const int chip : chosen) lease.devices.push_back(claims.at(chip).device);
  return booking.record(std::move(lease));
}

Error slice_vanished(int id) {
  return {fmt::format("cannot attach slice {}", id), "it no longer exists",
          "see the slices with 'vnpuctl list'"};
}

// A real slice is a little smaller than it is sold as, and a limit of the nominal size must pass.
std::uint64_t nominal_size(Host& host, const Slice& slice) {
  const Chip chip = facts_of(host, chip_of(slice.id));
  const ChipModel* model = host.chip_table().find(chip);
  const SliceTemplate* shape = model == nullptr ? nullptr : model->find(slice.template_name);
  return shape == nullptr ? slice.memory_bytes : size_on_chip(*shape, chip, *model);
}

bool is_owned(const std::vector<Lease>& leases, int slice) {
  return std::ranges::any_of(leases,
                             [&](const Lease& lease) { return lease.slice && lease.slice->id == slice; });
}

Grant attach_slices(Host& host, const Request& request, Lease lease, const std::vector<int>& ids) {
  // A slice that we made needs its chip's lock, taken in ascending order, so that no reclaim destroys it as
  // it is attached. Any other must not wait for a start that is stuck in the driver.
  const std::vector<Lease> leases = host.store().list().leases;
  std::map<int, UniqueFd> chip_locks;
  for (const int id : ids) {
    if (is_owned(leases, id) && !chip_locks.contains(chip_of(id)))
      chip_locks[chip_of(id)] = take_chip(host, chip_of(id));
    GrantedDevice device{.id = id};
    if (!request.memory.empty()) {
      const ChipSlices chip = host.driver().slices(chip_of(id));
      const Slice* slice = chip.find(id);
      if (slice == nullptr) throw slice_vanished(id);
      device.memory_limit = limit_in_slice(request, slice->template_name, nominal_size(host, *slice));
    }
    lease.devices.push_back(device);
  }
  const Booking booking(host);
  for (const int id : ids) {
    const bool being_freed =
        is_owned(booking.tenancy().ended_slices, id) && !chip_locks.contains(chip_of(id));
    if (being_freed || !booking.nodes().has_device(id)) throw slice_vanished(id);
    admit_to_slice(id, booking.use(chip_of(id)));
  }
  return booking.record(std::move(lease));
}

}  // namespace

Grant grant_existing(Host& host, const Request& request, Lease lease, const std::vector<int>& ids,
                     const DeviceNodes& nodes) {
  if (ids.empty()) return grant_chosen_chips(host, request, std::move(lease));
  if (is_slice_id(ids.front())) return attach_slices(host, request, std::move(lease), ids);
  return grant_named_chips(host, request, std::move(lease), ids, nodes);
}

}  // namespace vnpu
