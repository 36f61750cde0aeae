#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/base/error.hpp"
#include "core/lease/store.hpp"

// Whether a start could record its lease now. A start finds out by trying, and fails with the same cause.
// Nothing here leaves a file behind.
namespace vnpu {

// Finds a state directory that is read-only, full or no directory. `container_bytes` is the size of the files
// that the container needs beside its lease.
[[nodiscard]] std::optional<Refusal> state_directory_fault(const LeaseStore& store,
                                                           std::size_t container_bytes);

// Finds a process that keeps the host-wide lock, stopped or not. It watches a taken lock for a few seconds.
[[nodiscard]] std::optional<Refusal> lease_lock_fault(const LeaseStore& store);

// Finds a stopped process that holds the lock which a container with a compute cap or a weight needs.
[[nodiscard]] std::optional<Refusal> sharing_lock_fault();

// Finds the stopped processes that hold the lock of a slice, which then cannot be freed.
[[nodiscard]] std::vector<Refusal> slice_lock_faults(const LeaseStore& store, const std::vector<int>& slices);

}  // namespace vnpu
