#pragma once

#include <string>

#include "core/base/unique_fd.hpp"
#include "sim/install/manifest.hpp"

namespace vnpu::sim {

// No program can add an entry to /proc, so this file stands in for /proc/uda/namespace_node.
inline const std::string namespace_file_path = state_folder + "/namespace_node";

// Returns a descriptor that becomes readable whenever someone has read the file.
[[nodiscard]] UniqueFd watch_namespace_file();

// Tells whether the file has been read since the last call.
[[nodiscard]] bool was_namespace_file_read(const UniqueFd& watch);

}  // namespace vnpu::sim
