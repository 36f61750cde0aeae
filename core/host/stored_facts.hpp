#pragma once

#include <chrono>
#include <vector>

#include "core/host/handles.hpp"
#include "core/host/snapshot.hpp"

// What the driver has said, kept in the state directory because initialising it takes seconds. All of it is
// void after a reboot or a reload of the driver. A file that cannot be read or written only costs time.
namespace vnpu {

// The cached descriptions and links, the monitor's reading if it is recent, and the chip table.
[[nodiscard]] DriverFacts read_stored_facts(const HostHandles& host);

// Caches the descriptions and links, and which chips were slow to answer.
void store_facts(const HostHandles& host, const DriverFacts& facts) noexcept;

// The monitor's reading, which starts use in place of the driver for this long.
void publish_reading(const HostHandles& host, const Inventory& inventory,
                     std::chrono::seconds valid_for) noexcept;

// For whoever changes a chip's state, or stops taking readings.
void withdraw_reading(const HostHandles& host) noexcept;

// The descriptions that were last cached, however long ago.
[[nodiscard]] std::vector<Chip> last_described_chips(const HostHandles& host);

}  // namespace vnpu
