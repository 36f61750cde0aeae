// The files through which containers share a chip's time lie on the host as follows:
//
//     /run/vnpu-runtime/sharing/        Only root may enter this.
//       DEVICE/policy, DEVICE/SLOT      The chip's containers see these (abi/sharing_format.hpp). The
//       directory
//                                       is a tmpfs of a fixed size, which stays until the host restarts.
//       DEVICE-leases/LEASE             This is a symbolic link to the page of that lease's slot.
#pragma once

#include <string>

#include "abi/priority.hpp"
#include "abi/sharing_format.hpp"

namespace vnpu {

inline constexpr const char* sharing_root = "/run/vnpu-runtime/sharing";

// This is one container's part in the sharing of one device's time.
struct SharingTerms {
  int device = 0;
  int weight = default_weight;
  Priority priority = Priority::normal;

  bool operator==(const SharingTerms&) const = default;
};

inline std::string sharing_directory(int device) { return sharing_root + ("/" + std::to_string(device)); }
inline std::string sharing_policy_file(int device) {
  return sharing_directory(device) + "/" + sharing_v1::policy_name;
}
inline std::string slot_links_directory(int device) { return sharing_directory(device) + "-leases"; }
inline std::string slot_link(int device, const std::string& lease_id) {
  return slot_links_directory(device) + "/" + lease_id;
}

}  // namespace vnpu
