#pragma once

#include <string>

#include "core/base/unique_fd.hpp"
#include "core/oci/container.hpp"

namespace vnpu {

inline constexpr const char* preload_file = "/etc/ld.so.preload";
inline constexpr std::size_t max_preload_bytes = 64 << 10;

// The regular file that the container's own mounts will put at this path, opened for reading; none if there
// is none. What the mounts hold is hostile.
[[nodiscard]] UniqueFd open_mounted_file(const Container& container, const std::string& path);

// The text of the preload file among them, or "".
[[nodiscard]] std::string read_mounted_preload(const Container& container);

}  // namespace vnpu
