#include "core/decide/admission.hpp"

#include <algorithm>

#include "abi/sharing_format.hpp"
#include "core/base/text.hpp"
#include "core/decide/chip_use.hpp"
#include "core/decide/leftovers.hpp"
#include "core/decide/pool_rules.hpp"

namespace vnpu {
namespace {

// Each of these checks returns nothing if the chip passes it.
using Objection = std::optional<Verdict>;

std::string fix_for_full_chip(const DecisionInputs& in) {
  return in.requester.running_lease ? "ask for less, or first lower another container's limit"
                                    : "ask for less, or use another chip or auto";
}

std::string cannot_give_memory(std::uint64_t limit, const Chip& chip) {
  return fmt::format("cannot give {} of chip {}", format_bytes(limit), chip.id);
}

std::string fix_for_large_limit(std::uint64_t most) {
  return fmt::format("set {} to {} or less", memory_variable, format_bytes(most));
}

Refusal divided(const ChipUse& use) {
  return {RefusalKind::no_room, fmt::format("cannot attach chip {}", use.chip),
          "it is divided into " + name_slices(use),
          fmt::format("use another chip, or ask for a slice of this one with {}", template_variable)};
}

Objection check_slices(const DecisionInputs& in, ChipUse use, Decision& offer) {
  std::erase_if(use.leftovers, [&](const Leftover* one) { return !divides_chip(*one, in.snapshot.nodes); });
  if (!use.slices.empty()) return divided(use);
  for (const Leftover* leftover : use.leftovers) {
    const std::optional<ChipSlices>& known = in.facts_of(use.chip).slices;
    // Without a device node, there is only a call that may land, and the driver can tell nothing of that.
    if (!known && in.snapshot.nodes.has_device(leftover->slice.id)) return in.ask(Question::slices, use.chip);
    const ChipSlices listed = known.value_or(ChipSlices());
    if (listed.find(leftover->slice.id) != nullptr &&
        !plan_reclaim(*leftover, listed, in.snapshot.tenancy.live).is_ours) {
      return divided({.chip = use.chip, .slices = {leftover->slice.id}});
    }
    if (const auto reason = why_stuck(*leftover, listed, in.snapshot)) {
      return Refusal{RefusalKind::no_room, fmt::format("cannot attach chip {}", use.chip),
                     fmt::format("slice {}, left by {}, is not freed yet: {}", leftover->slice.id,
                                 leftover->lease.holder_name(), *reason),
                     "use another chip, or try again when 'vnpuctl gc' has freed it"};
    }
    offer.leftovers_to_free.push_back(leftover->lease.id);
  }
  return std::nullopt;
}

// A scheduler adds its quotas up only on chips that it chose. Outside a pod a quota may come from the image,
// so a pool does not rely on it.
bool scheduler_books_chip(const DecisionInputs& in, int chip) {
  return !in.is_automatic() && (in.requester.pod || in.snapshot.config.pool_of(chip) == nullptr);
}

std::optional<Refusal> check_memory(const DecisionInputs& in, const Chip& chip, const ChipTable& table,
                                    const ChipUse& use, std::uint64_t limit) {
  const std::string what = cannot_give_memory(limit, chip);
  const std::uint64_t capacity = bookable_memory(chip.id, in.snapshot);
  if (limit > chip.memory_bytes) {
    return Refusal{RefusalKind::bad_request, what,
                   fmt::format("the chip has {}", format_bytes(chip.memory_bytes)),
                   fix_for_large_limit(std::min(chip.memory_bytes, capacity))};
  }
  if (auto refusal = check_memory_share(in.snapshot, chip, limit)) return refusal;
  if (use.memory_limits + limit <= capacity ||
      (in.request.memory_by_scheduler && scheduler_books_chip(in, chip.id)))
    return std::nullopt;
  if (limit > capacity) {
    return Refusal{RefusalKind::bad_request, what,
                   fmt::format(R"(programs can have {} of its {}, and "overcommit" is {})",
                               format_bytes(table.usable_memory(chip)), format_bytes(chip.memory_bytes),
                               in.snapshot.config.overcommit),
                   fix_for_large_limit(capacity)};
  }
  return Refusal{RefusalKind::no_room, what,
                 fmt::format("{} of its {} is left beside {}",
                             format_bytes(capacity - std::min(capacity, use.memory_limits)),
                             format_bytes(capacity), name_holders(use.tenants)),
                 fix_for_full_chip(in)};
}

// A running container may always lower a limit, even on a chip that is booked beyond today's rules.
Objection admit_memory(const DecisionInputs& in, const ChipUse& use, GrantedDevice& device) {
  if (in.request.memory.empty()) return std::nullopt;
  if (Objection missing = require_description(in, use.chip)) return missing;
  const Chip chip = in.facts_of(use.chip).chip.value_or(Chip());
  device.memory_limit = in.request.memory_on(in.table().usable_memory(chip));
  const GrantedDevice* running = in.running_grant(use.chip);
  if (running != nullptr && device.memory_limit <= running->memory_limit) return std::nullopt;
  if (auto refusal = check_memory(in, chip, in.table(), use, device.memory_limit))
    return in.refuse_on_fact(use.chip, std::move(*refusal));
  return std::nullopt;
}

Objection check_compute(const DecisionInputs& in, const ChipUse& use) {
  const int cap = in.request.compute_percent;
  const GrantedDevice* running = in.running_grant(use.chip);
  if (cap == 0 || use.compute_caps + cap <= 100 ||
      (in.request.compute_by_scheduler && scheduler_books_chip(in, use.chip)) ||
      (running != nullptr && cap <= running->compute_percent)) {
    return std::nullopt;
  }
  return Refusal{
      RefusalKind::no_room, fmt::format("cannot give {}% of chip {}'s time", cap, use.chip),
      fmt::format("{}% is left beside {}", std::max(0, 100 - use.compute_caps), name_holders(use.tenants)),
      fix_for_full_chip(in)};
}

// Each container with a cap or a weight takes one slot in the chip's sharing files.
Objection check_sharing_slots(const ChipUse& use, const GrantedDevice& device) {
  const auto takes_slot = [](const GrantedDevice* one) {
    return one->weight != 0 || one->compute_percent != 0;
  };
  const auto taken = std::ranges::count_if(
      use.tenants, [&](const Lease* lease) { return takes_slot(lease->find(use.chip)); });
  if (!takes_slot(&device) || static_cast<std::size_t>(taken) < sharing_v1::max_slots) return std::nullopt;
  return Refusal{
      RefusalKind::no_room, fmt::format("cannot share the time of chip {}", use.chip),
      fmt::format("{} containers with a cap, weight or priority have it, which is the most", taken),
      "end one of them, or use another chip or auto"};
}

// The device plugin grants a whole chip to one container. Another can take it before that container starts.
std::optional<Refusal> check_granted_chip(const DecisionInputs& in, const ChipUse& use) {
  if (!in.request.granted_by_plugin || in.request.limits_memory() || in.only_sees_chips() ||
      use.tenants.empty())
    return std::nullopt;
  return Refusal{RefusalKind::no_room, fmt::format("cannot attach chip {}", use.chip),
                 fmt::format("the device plugin granted it whole, and {} it", holders_hold(use.tenants)),
                 "stop that container, or create the pod again"};
}

// Privileged containers claim nothing from the driver, so they neither need share mode nor force it on
// others.
Objection check_share_mode(const DecisionInputs& in, const ChipUse& use, Decision& offer) {
  const Pool* pool = in.snapshot.config.pool_of(use.chip);
  const bool in_shared_pool = pool != nullptr && pool->mode == PoolMode::shared && !in.only_sees_chips();
  const bool must_share = !use.claimants.empty() && !in.requester.privileged;
  if (!in_shared_pool && !in.is_limited() && !in.is_automatic()) {
    const std::vector<const Lease*>& others = use.tenants.empty() ? use.claimants : use.tenants;
    if (!others.empty() && !in.requester.privileged) {
      offer.warnings.push_back(
          fmt::format("chip {} is also held by {}; unless it is in share mode, the driver will refuse one of "
                      "them with -8020",
                      use.chip, name_holders(others)));
    }
    return std::nullopt;
  }
  if (!in_shared_pool && !must_share) return std::nullopt;
  const ChipFacts& facts = in.facts_of(use.chip);
  if (!facts.state || facts.failure) return in.ask(Question::reports, use.chip);
  if (facts.state->shared) return std::nullopt;
  if (use.claimants.empty()) {
    offer.chips_to_share.push_back(use.chip);
  } else if (must_share) {
    return in.refuse_on_fact(
        use.chip,
        {RefusalKind::no_room, fmt::format("cannot share chip {}", use.chip),
         fmt::format("{} it, and it is not in share mode", holders_hold(use.claimants)),
         fmt::format("use another chip, or stop the holder and run 'vnpuctl share on {}' (npu-smi set -t "
                     "device-share)",
                     use.chip)});
  }
  return std::nullopt;
}

}  // namespace

std::optional<Refusal> check_memory_share(const Snapshot& snapshot, const Chip& chip, std::uint64_t limit) {
  const auto most =
      static_cast<std::uint64_t>(static_cast<double>(chip.memory_bytes) * snapshot.config.max_memory_share);
  if (limit <= most) return std::nullopt;
  return Refusal{RefusalKind::not_allowed, cannot_give_memory(limit, chip),
                 fmt::format(R"("max_memory_share" allows one container {})", format_bytes(most)),
                 fix_for_large_limit(std::min(most, bookable_memory(chip.id, snapshot)))};
}

std::optional<Verdict> require_description(const DecisionInputs& in, int chip) {
  const std::optional<Chip>& described = in.facts_of(chip).chip;
  if (!described) return in.ask(Question::reports, chip);
  if (described->memory_bytes != 0) return std::nullopt;
  return in.refuse_on_fact(chip,
                           {RefusalKind::host_fault, fmt::format("cannot use chip {}", chip),
                            "the driver does not report its memory", "check its health with 'npu-smi info'"});
}

// The checks that need no driver come first, so that a refusal by them does not wait for it.
Verdict offer_chip(const DecisionInputs& in, int chip) {
  const ChipUse use = use_of(chip, in.snapshot, in.requester.running_lease);
  const bool is_new = !in.requester.running_lease;
  GrantedDevice device = device_in_pool(in, chip);
  Decision offer;
  if (auto refusal = check_pool_exclusive(in, use)) return *refusal;
  if (auto refusal = check_granted_chip(in, use)) return *refusal;
  Objection objection = check_compute(in, use);
  if (!objection) objection = check_sharing_slots(use, device);
  if (!objection && is_new && !in.only_sees_chips()) objection = check_slices(in, use, offer);
  if (!objection) objection = admit_memory(in, use, device);
  if (!objection && is_new) objection = check_share_mode(in, use, offer);
  if (objection) return *objection;
  offer.devices.push_back(std::move(device));
  return offer;
}

}  // namespace vnpu
