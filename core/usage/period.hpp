#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/lease/lease.hpp"

// One line of the record of use. It says that a lease had certain devices and limits until a certain time.
// The period began at the end of the lease's previous line, or else when the lease was created.
//
// The fields are separated by tabs, and later releases must read them:
//
//     1  ended|changed  LEASE  CREATED  UNTIL  ID:LIMIT:POOL,...  TEMPLATE  CONTAINER  NAMESPACE  POD  NAME
//     CHECKSUM
namespace vnpu {

struct UsedDevice {
  int id = 0;
  std::uint64_t memory_limit = 0;  // This is 0 if the container had all of the device's memory.
  std::string_view pool;
};

// The text members point into the line, and are printable.
struct UsagePeriod {
  bool ends_lease = false;
  std::string_view lease;
  std::int64_t created = 0;
  std::int64_t until = 0;
  std::vector<UsedDevice> devices;
  std::string_view slice_template;  // This is known only for a slice that we made.
  std::string_view container;
  std::string_view namespace_name;
  std::string_view pod;
  std::string_view name;      // This is the name in the pod, the engine's name, or else the container's id.
  std::string_view identity;  // This spans the three members above, and is equal for all runs of a container.
};

enum class PeriodEnd { lease_ended, limits_changed };

[[nodiscard]] std::string encode_period(const Lease& lease, PeriodEnd end, std::int64_t until);

enum class LineKind { period, damaged, newer_format };

// Fills in `period` if the line is one. The caller passes it in, so that a long record needs no allocations.
[[nodiscard]] LineKind decode_period(std::string_view line, UsagePeriod& period);

}  // namespace vnpu
