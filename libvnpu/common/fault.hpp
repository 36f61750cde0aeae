#pragma once

#include "abi/device_directory.hpp"

namespace vnpu::limiter {

// Why a limit cannot be enforced. Whatever it would have governed is then refused.
enum class Fault {
  none,
  limits_unreadable,
  ledger_unavailable,
  ledger_damaged,
  no_file_locks,
  too_many_processes,
  too_many_devices,
  no_host_memory,
};

[[nodiscard]] constexpr Fault fault_of(DeviceDirectory::Lookup lookup) {
  if (lookup == DeviceDirectory::Lookup::found) return Fault::none;
  return lookup == DeviceDirectory::Lookup::full ? Fault::too_many_devices : Fault::ledger_damaged;
}

// The cause and the fix, for the user.
[[nodiscard]] const char* describe(Fault fault);

// One line on standard error.
[[gnu::format(printf, 1, 2)]] void print_notice(const char* format, ...);

}  // namespace vnpu::limiter
