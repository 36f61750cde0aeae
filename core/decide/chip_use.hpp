#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/host/snapshot.hpp"

namespace vnpu {

// Who has one chip: whole, with a limit or in slices. The pointers lead into the snapshot.
struct ChipUse {
  int chip = 0;
  // These have the chip itself. A privileged container without a limit is not among them.
  std::vector<const Lease*> tenants;
  // The driver keeps others off the chip for these, unless it is in share mode.
  std::vector<const Lease*> claimants;
  std::vector<const Lease*> slice_holders;
  std::vector<int> slices;  // They exist or are about to, whoever made them. Leftovers are not among them.
  std::vector<const Leftover*> leftovers;
  bool held_whole = false;
  bool seen_by_privileged = false;
  std::uint64_t memory_limits = 0;
  int compute_caps = 0;

  [[nodiscard]] bool is_free() const { return tenants.empty() && slices.empty(); }
  [[nodiscard]] const Lease* holder_of_slice(int id) const;
};

[[nodiscard]] ChipUse use_of(int chip, const Snapshot& snapshot,
                             const std::optional<std::string>& except_lease = std::nullopt);

// The sum of memory limits that a chip admits, or 0 if the chip is not described.
[[nodiscard]] std::uint64_t bookable_memory(int chip, const Snapshot& snapshot);

// What a chip's containers may use together: their limits and the slices, or all of a chip that is held
// whole.
[[nodiscard]] std::uint64_t promised_memory(int chip, const Snapshot& snapshot);

// "container a, container b and 3 more".
[[nodiscard]] std::string name_holders(const std::vector<const Lease*>& leases);

// "container a holds" or "container a, container b hold".
[[nodiscard]] std::string holders_hold(const std::vector<const Lease*>& leases);

// "slice 100 (container a), slice 101 (no container of ours)".
[[nodiscard]] std::string name_slices(const ChipUse& use);

}  // namespace vnpu
