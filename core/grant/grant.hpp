#pragma once

#include <string>
#include <vector>

#include "core/grant/host.hpp"
#include "core/request/request.hpp"

namespace vnpu {

// What a request was given.
struct Grant {
  Lease lease;
  std::vector<std::string> warnings;
  bool slices_to_reclaim = false;  // Ended slices wait on other chips, which this grant had no need to touch.
};

// Decides and reserves. `draft` brings the lease's id, holder, labels and variables. When this returns, the
// lease is on disk and its slice exists; when it throws, nothing is reserved that reclaiming would not free.
// On a read-only Host it only decides.
[[nodiscard]] Grant grant(Host& host, const Request& request, const Lease& draft, const DeviceNodes& nodes);

// If the lease is to set ASCEND_VISIBLE_DEVICES, puts its chips there: programs inside expect ids, not
// "auto".
void fill_in_device_ids(Lease& lease);

// A lease with a new id, held by this process, with the container's labels.
[[nodiscard]] Lease draft_lease(const Container& container, const Request& request);

}  // namespace vnpu
