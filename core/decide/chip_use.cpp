#include "core/decide/chip_use.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/driver/ids.hpp"

namespace vnpu {
namespace {

std::string first_few(std::vector<std::string> names) {
  constexpr std::size_t most_named = 4;
  if (names.size() <= most_named) return join(names);
  const std::size_t more = names.size() - most_named;
  names.resize(most_named);
  return fmt::format("{} and {} more", join(names), more);
}

void add_device(const Lease& lease, const GrantedDevice& device, ChipUse& use) {
  if (is_slice_id(device.id)) {
    use.slice_holders.push_back(&lease);
    if (std::ranges::count(use.slices, device.id) == 0) use.slices.push_back(device.id);
  } else if (lease.only_sees_chips()) {
    use.seen_by_privileged = true;
  } else {
    const ForeignQuota quota = lease.foreign_quota.value_or(ForeignQuota());
    use.tenants.push_back(&lease);
    if (!lease.privileged) use.claimants.push_back(&lease);
    use.held_whole |= !device.is_limited() && quota.memory_bytes == 0;
    use.memory_limits += device.memory_limit != 0 ? device.memory_limit : quota.memory_bytes;
    use.compute_caps += device.compute_percent;
  }
}

}  // namespace

const Lease* ChipUse::holder_of_slice(int id) const {
  const auto holder =
      std::ranges::find_if(slice_holders, [&](const Lease* lease) { return lease->find(id) != nullptr; });
  return holder == slice_holders.end() ? nullptr : *holder;
}

ChipUse use_of(int chip, const Snapshot& snapshot, const std::optional<std::string>& except_lease) {
  ChipUse use{.chip = chip, .slices = snapshot.nodes.slices_of(chip)};
  for (const Leftover& leftover : snapshot.tenancy.leftovers) {
    if (chip_of(leftover.slice.id) != chip) continue;
    use.leftovers.push_back(&leftover);
    std::erase(use.slices, leftover.slice.id);
  }
  for (const Lease& lease : snapshot.tenancy.live) {
    if (lease.id == except_lease) continue;
    if (lease.claims_every_chip) use.claimants.push_back(&lease);
    for (const GrantedDevice& device : lease.devices) {
      if (chip_of(device.id) == chip) add_device(lease, device, use);
    }
  }
  std::ranges::sort(use.slices);
  return use;
}

std::uint64_t bookable_memory(int chip, const Snapshot& snapshot) {
  if (!snapshot.facts) return 0;
  const std::uint64_t usable =
      snapshot.facts->table.usable_memory(snapshot.facts->of(chip).chip.value_or(Chip()));
  return static_cast<std::uint64_t>(static_cast<double>(usable) * snapshot.config.overcommit);
}

std::uint64_t promised_memory(int chip, const Snapshot& snapshot) {
  const ChipUse use = use_of(chip, snapshot);
  if (!snapshot.facts) return use.memory_limits;
  const ChipFacts& facts = snapshot.facts->of(chip);
  std::uint64_t promised = use.memory_limits;
  for (const Slice& slice : facts.slices.value_or(ChipSlices()).slices) promised += slice.memory_bytes;
  return std::max(promised,
                  use.held_whole ? snapshot.facts->table.usable_memory(facts.chip.value_or(Chip())) : 0);
}

std::string name_holders(const std::vector<const Lease*>& leases) {
  std::vector<std::string> names(leases.size());
  std::ranges::transform(leases, names.begin(), &Lease::holder_name);
  return first_few(std::move(names));
}

std::string holders_hold(const std::vector<const Lease*>& leases) {
  return name_holders(leases) + (leases.size() == 1 ? " holds" : " hold");
}

std::string name_slices(const ChipUse& use) {
  std::vector<std::string> names;
  for (const int id : use.slices) {
    const Lease* holder = use.holder_of_slice(id);
    names.push_back(
        fmt::format("slice {} ({})", id, holder != nullptr ? holder->holder_name() : "no container of ours"));
  }
  for (const Leftover* leftover : use.leftovers)
    names.push_back(fmt::format("slice {} (left by {})", leftover->slice.id, leftover->lease.holder_name()));
  return first_few(std::move(names));
}

}  // namespace vnpu
