#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "core/usage/period.hpp"

// The record of use, in the directory "usage" of the state directory:
//
//     record.log           the lines being added, each of which is a UsagePeriod
//     record-NUMBER.log    full files, of which the oldest are removed
//     alive-BOOT_ID        an empty file, whose modification time is the last sign of life in that boot
//
// Writing takes no lock, makes no sync and throws nothing, so that it never slows or fails a start.
namespace vnpu {

struct RecordBounds {
  std::size_t file_bytes = 8 << 20;
  std::size_t full_files = 31;
};

// Leaves a sign of life. A container that a reboot ends is counted until the last one of its boot.
void note_host_alive(const std::string& state) noexcept;

// Records that a lease's container has ended. Only the first such line counts, so this may be repeated.
void record_lease_end(const std::string& state, const Lease& lease, RecordBounds bounds = {}) noexcept;

// Records the limits that a lease has had until now.
void record_limit_change(const std::string& state, const Lease& before) noexcept;

// The time until which a lease is counted if its container is found gone now.
[[nodiscard]] std::int64_t time_of_end(const std::string& state, const Lease& lease);

struct RecordCondition {
  std::size_t damaged_lines = 0;
  std::size_t newer_lines = 0;
  std::int64_t dropped_before = 0;  // Lines from before this time have been removed. It is 0 if none have.
};

// Visits the periods, oldest first. A line can be visited twice if a file fills up meanwhile.
RecordCondition read_record(const std::string& state, const std::function<void(const UsagePeriod&)>& visit);

}  // namespace vnpu
