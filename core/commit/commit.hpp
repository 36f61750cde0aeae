#pragma once

#include <functional>
#include <optional>
#include <variant>

#include "core/decide/decide.hpp"
#include "core/host/handles.hpp"

// Carrying a decision out. This directory owns the locks, the leases and the driver calls that change
// anything.
namespace vnpu {

// Makes the lease for a decision: its holder, labels and environment. The id, devices and slice are filled in
// afterwards. It runs under the host-wide lock, so it must be quick.
using LeaseDrafter = std::function<Lease(const Decision&)>;

struct Grant {
  Lease lease;
  std::vector<std::string> warnings;
};

// Carries out a decision that was made under `lock`, and releases the lock before any driver call or sync.
// When it returns a lease, that is on disk and its slice exists. When it returns nothing, it has prepared a
// chip or met a refusal of the driver; the snapshot then says which, and the caller decides again. When it
// throws, nothing is reserved that reclaiming would not free, even if the holder lives on.
[[nodiscard]] std::optional<Lease> commit(const HostHandles& host, const Decision& decision,
                                          const LeaseDrafter& draft, UniqueFd lock, Snapshot& snapshot);

// Decides and commits until the request is granted, and throws its refusal otherwise.
[[nodiscard]] Grant acquire(const HostHandles& host, const Request& request, const Requester& requester,
                            const LeaseDrafter& draft, Snapshot& snapshot);

// A decision on the leases as they are, and the lock that keeps them so.
struct LockedDecision {
  Decision decision;
  UniqueFd lock;
};

// Answers decide()'s questions outside the lock, and throws a refusal.
[[nodiscard]] LockedDecision decide_under_lock(const HostHandles& host, const Request& request,
                                               const Requester& requester, Snapshot& snapshot);

}  // namespace vnpu
