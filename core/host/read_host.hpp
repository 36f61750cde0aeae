#pragma once

#include <optional>
#include <vector>

#include "core/host/handles.hpp"
#include "core/host/snapshot.hpp"

// Reading the host. Nothing here takes a lock or writes a file.
namespace vnpu {

// Waits for the driver's own device nodes, as just after a boot, and refuses if they never come.
[[nodiscard]] DeviceNodes await_driver_nodes(const HostHandles& host);

// A snapshot without leases, cordons or chip facts, as a rootless start sees the host.
[[nodiscard]] Snapshot read_nodes(const HostHandles& host, DeviceNodes nodes,
                                  const std::string& driver_folder);

// Reads the leases, the cordons and the device nodes again.
void refresh_tenancy(const HostHandles& host, Snapshot& snapshot, const LeaseScope& scope = {});

// All that can be known without the driver.
[[nodiscard]] Snapshot read_snapshot(const HostHandles& host);

[[nodiscard]] Tenancy sort_by_holder(LeaseListing listing, const std::string& dev_folder);
[[nodiscard]] Leftover observe_leftover(Lease lease, OwnedSlice slice, const std::string& dev_folder);

// Adds what the question asks for. A failure that concerns one chip is noted with that chip, and any other
// is thrown.
void answer(const HostHandles& host, const Question& question, Snapshot& snapshot);

// Initialises the driver, retrying a passing failure, and notes the chips that it lists.
void start_driver(const HostHandles& host, DriverFacts& facts);

}  // namespace vnpu
