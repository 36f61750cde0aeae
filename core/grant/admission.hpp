#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/config.hpp"
#include "core/driver/device_nodes.hpp"
#include "core/driver/facts.hpp"
#include "core/lease/lease.hpp"

// Whether a device can go to one more container. Pure functions of plain values.
namespace vnpu {

// Who has one chip, whole, limited or in slices.
struct ChipUse {
  int chip = 0;
  std::vector<const Lease*>
      tenants;  // They have the chip itself. Privileged ones without a limit are not among them.
  std::vector<const Lease*> slice_holders;
  std::vector<int> slices;  // Existing or about to, whoever made them.
  bool held_whole = false;
  bool seen_by_privileged = false;
  std::uint64_t memory_limits = 0;
  int compute_caps = 0;

  [[nodiscard]] bool is_free() const { return tenants.empty() && slices.empty(); }
};

// The result points into `live`.
[[nodiscard]] ChipUse use_of(int chip, const std::vector<Lease>& live, const DeviceNodes& nodes);

// One chip, as a container wants it.
struct ChipClaim {
  GrantedDevice device;
  std::uint64_t chip_memory = 0;
  bool shared = false;
  bool privileged = false;
  bool memory_by_scheduler = false;
  bool compute_by_scheduler = false;
};

// Each throws the line to show if the answer is no.
void admit_to_chip(const ChipClaim& claim, const ChipUse& use, const Config& config);
void admit_new_slice(const ChipUse& use);
void admit_to_slice(int id, const ChipUse& use);

// "container a, container b and 3 more".
[[nodiscard]] std::string name_holders(const std::vector<const Lease*>& leases);

// "slice 100 (container a), slice 101 (no container of ours)".
[[nodiscard]] std::string name_slices(const ChipUse& use);

}  // namespace vnpu
