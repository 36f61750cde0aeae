#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/lease/store.hpp"

// `auto` must know how full every chip is, and reading 500 leases would take longer than the rest of a start.
// So on a host with many leases, one file repeats what each plain lease holds. The file is only a cache: a
// lease that it lacks is read, a lease that is gone is ignored, and a request is never refused on its word.
namespace vnpu {

// By lease id. Empty if the file is absent, damaged or from another boot.
[[nodiscard]] std::map<std::string, GrantedDevice> read_lease_summaries(const LeaseStore& store);

// Whether its one device says all that decide() needs to know of a lease.
[[nodiscard]] bool can_be_summarised(const Lease& lease);

// A lease that stands in for the summarised one.
[[nodiscard]] Lease lease_from_summary(const std::string& id, const GrantedDevice& device);

// The caller of these two holds the host-wide lock. Writing never fails.
void write_lease_summaries(const LeaseStore& store, const std::vector<Lease>& live) noexcept;
void drop_lease_summaries(const LeaseStore& store);

}  // namespace vnpu
