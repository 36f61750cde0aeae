#pragma once

#include <vector>

#include "core/grant/admission.hpp"
#include "core/grant/grant.hpp"
#include "core/grant/reclaim.hpp"

namespace vnpu {

// The leases under their lock, from looking at them to adding one, so that concurrent starts never collide.
// No driver call may be made while one exists.
class Booking {
 public:
  explicit Booking(Host& host);

  [[nodiscard]] const Tenancy& tenancy() const { return tenancy_; }
  [[nodiscard]] ChipUse use(int chip) const { return use_of(chip, tenancy_.live, nodes_); }
  [[nodiscard]] const DeviceNodes& nodes() const { return nodes_; }

  // Stores the lease, whose devices are chosen.
  [[nodiscard]] Grant record(Lease lease) const;

 private:
  Host& host_;
  UniqueFd lock_;
  Tenancy tenancy_;
  DeviceNodes nodes_;
};

// Takes a chip's lock and frees its ended slices.
[[nodiscard]] UniqueFd take_chip(Host& host, int chip);

// The chips that `auto` may choose from: healthy, allowed, and with a node.
[[nodiscard]] std::vector<Chip> usable_chips(Host& host);

// How unwilling `auto` is to take a chip that someone may be using without a lease of their own.
[[nodiscard]] int reluctance_to_take(const ChipUse& use, const ChipState& state);

}  // namespace vnpu
