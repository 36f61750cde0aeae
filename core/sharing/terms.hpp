#pragma once

#include <vector>

#include "core/lease/lease.hpp"
#include "core/sharing/paths.hpp"

namespace vnpu {

[[nodiscard]] inline SharingTerms sharing_terms_of(const GrantedDevice& device) {
  return {device.id, device.weight != 0 ? device.weight : default_weight, device.priority};
}

// A container that has only a cap takes part too, so that it can tell its own work from a wait for a
// neighbour.
[[nodiscard]] inline std::vector<SharingTerms> sharing_terms_of(const std::vector<GrantedDevice>& devices) {
  std::vector<SharingTerms> terms;
  for (const GrantedDevice& device : devices) {
    if (device.weight != 0 || device.compute_percent != 0) terms.push_back(sharing_terms_of(device));
  }
  return terms;
}

}  // namespace vnpu
