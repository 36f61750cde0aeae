// These calls give out and take back the slots of shared chips. None of them syncs a file or calls the
// driver.
#pragma once

#include <string>
#include <vector>

#include "core/lease/lease.hpp"
#include "core/sharing/paths.hpp"

namespace vnpu {

// Gives a lease a slot with a blank page on each device. `container_directory` holds the files generated for
// the lease and is named after it. Slots of leases that no longer have such a directory beside it are freed
// first. With an SELinux label, the shared files get that label without its categories.
void take_slots(const std::string& container_directory, const std::vector<SharingTerms>& terms,
                const std::string& mount_label);

// Gives the lease's slots its present weights and priorities. Running processes follow at their next batch.
void update_slots(const Lease& lease);

// Frees the slots of a lease whose container has ended.
void free_slots(const Lease& lease);

}  // namespace vnpu
