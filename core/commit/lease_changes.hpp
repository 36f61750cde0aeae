#pragma once

#include "core/base/unique_fd.hpp"
#include "core/lease/store.hpp"

// Every change to the set of leases, or to a lease's limits, goes through one of these. Each takes the
// host-wide lock as proof that it is held, so none may sync or call the driver.
namespace vnpu {

void add_lease(const LeaseStore& store, const Lease& lease, const UniqueFd& lock);

void change_lease_limits(const LeaseStore& store, const Lease& before, const Lease& after,
                         bool memory_by_scheduler, const UniqueFd& lock);

// The lease's holder is gone, and so is its slice.
void end_lease(const LeaseStore& store, const Lease& lease, const UniqueFd& lock);

// The same for a caller with other work to do. It logs and returns the reason if the lease has to stay.
std::optional<std::string> try_to_end_lease(const LeaseStore& store, const Lease& lease,
                                            const UniqueFd& lock);

}  // namespace vnpu
