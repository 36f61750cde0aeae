#pragma once

#include "abi/device_directory.hpp"

namespace vnpu::limiter {

// These are the reasons why a limit cannot be enforced. Whatever it would have governed is then refused.
enum class Fault {
  none,
  limits_unreadable,
  ledger_unavailable,
  ledger_damaged,
  sharing_unavailable,
  no_free_descriptor,
  file_size_limit,
  no_file_locks,
  too_many_processes,
  too_many_devices,
  no_host_memory,
};

[[nodiscard]] constexpr Fault fault_of(DeviceDirectory::Lookup lookup) {
  if (lookup == DeviceDirectory::Lookup::found) return Fault::none;
  return lookup == DeviceDirectory::Lookup::full ? Fault::too_many_devices : Fault::ledger_damaged;
}

// Reads errno after a file could not be opened, to tell a lack of descriptors from the given fault.
[[nodiscard]] Fault fault_of_failed_open(Fault otherwise);

// Returns the cause and the fix, for the user.
[[nodiscard]] const char* describe(Fault fault);

// Prints one line on standard error.
[[gnu::format(printf, 1, 2)]] void print_notice(const char* format, ...);

}  // namespace vnpu::limiter
