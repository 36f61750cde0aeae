#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.hpp"
#include "core/oci/container.hpp"

// The last refusal of each container, for `vnpuctl doctor CONTAINER`. Each has a small JSON file beside the
// log, because the state directory may be the very thing that failed. A start that succeeds writes nothing.
namespace vnpu {

inline constexpr std::size_t max_refused_starts = 256;

struct RefusedStart {
  std::int64_t time_ms = 0;  // This is Unix time in milliseconds.
  std::string container;
  std::string engine_name;
  std::optional<Pod> pod;
  Refusal refusal;
};

[[nodiscard]] std::string refused_starts_directory();

// Records why the start of a container failed. The names come from the bundle's spec, if that can be read.
void record_refused_start(const std::string& id, const std::string& bundle,
                          const std::exception& error) noexcept;

// Replaces the container's earlier record, and drops the oldest records beyond the limit.
void store_refused_start(const std::string& directory, const RefusedStart& start);

// Files that are damaged or from a newer release are passed over.
[[nodiscard]] std::vector<RefusedStart> read_refused_starts(const std::string& directory);

}  // namespace vnpu
