#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "core/grant/host.hpp"

// Ending leases. The one place that destroys a slice.
namespace vnpu {

// What became of a lease whose holder is gone; on a read-only Host, what would.
struct Reclaimed {
  enum Outcome {
    removed,  // It had no slice, or the slice is gone or someone else's.
    slice_destroyed,
    waiting,  // Kept: its slice is in use, or a call may still land.
    failed,   // Kept for another try.
  };

  Lease lease;
  Outcome outcome = removed;
  std::string reason;  // For `waiting` and `failed`.
};

// The leases in force, and ended ones that still have a slice to free.
struct Tenancy {
  std::vector<Lease> live;
  std::vector<Lease> ended_slices;
};

// Sorts the leases by whether their holders are gone, removing the ended ones that need no driver.
// The caller holds the store's lock, unless the Host is read-only.
[[nodiscard]] Tenancy take_stock(Host& host);

// Ends a lease that no container holds. If it has a slice, the caller holds that chip's lock.
Reclaimed reclaim_lease(Host& host, const Lease& lease, std::chrono::seconds wait_for_idle);

// Frees the ended slices of one chip. The caller holds that chip's lock.
std::vector<Reclaimed> reclaim_slices_of(Host& host, int chip);

// Reclaims every ended lease, waiting this long for each chip that another process is working on.
std::vector<Reclaimed> reclaim_all(Host& host, std::chrono::seconds wait);

// Ends one lease if its holder is gone, or if it was never tied to a container: then whoever calls this, the
// shim or the poststop hook, knows that the start has failed. Nothing if the lease is absent or still held.
std::optional<Reclaimed> release(Host& host, const std::string& id);

// A call that is about to be made, to be recorded first.
[[nodiscard]] PendingCall next_call(Host& host);

// Records the identity of a slice's node, which exists now.
void note_slice_node(const Host& host, OwnedSlice& slice);

// How long to wait for a chip's lock, which others hold for a few driver calls each.
[[nodiscard]] std::chrono::seconds chip_lock_wait(const Host& host);

}  // namespace vnpu
