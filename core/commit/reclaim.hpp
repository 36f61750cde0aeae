#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/host/handles.hpp"

// Ending leases. This is the one place that destroys a slice, by the rules in core/decide/leftovers.hpp.
namespace vnpu {

// What became of a lease whose holder is gone.
struct Reclaimed {
  enum Outcome {
    removed,  // It had no slice, or the slice is gone or is someone else's.
    slice_destroyed,
    waiting,  // It is kept because its slice is in use, or because a call may still land.
    failed,   // It is kept for another try.
  };

  Lease lease;
  Outcome outcome = removed;
  std::string reason;  // Why the lease is kept.
};

enum class BusySlices { wait, skip };  // What to do about a slice that another process is freeing.

// Reclaims every ended lease, and clears away what else has ended.
std::vector<Reclaimed> reclaim_all(const HostHandles& host, BusySlices busy);

// What reclaim_all() would do. It takes no lock and changes nothing.
[[nodiscard]] std::vector<Reclaimed> preview_reclaim(const HostHandles& host);

// Ends one lease if its holder is gone, or if it was never tied to a container. In that case the caller,
// which is the holder or the poststop hook, knows that the start has failed. Nothing if the lease is absent
// or still held.
std::optional<Reclaimed> release(const HostHandles& host, const std::string& id);

// The same for the holder itself, which may know more of its slice than it was able to store.
void release_as(const HostHandles& host, Lease lease);

// Gives a lease up and leaves it to be reclaimed later, without calling the driver.
void abandon(const HostHandles& host, Lease lease);

// A call that is about to be made, to be recorded first.
[[nodiscard]] PendingCall next_call(const HostHandles& host);

// Records the identity of a slice's device node, which exists now.
void note_slice_node(const std::string& dev_folder, OwnedSlice& slice);

}  // namespace vnpu
