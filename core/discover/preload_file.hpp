#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/root_dir.hpp"
#include "core/lease/lease.hpp"
#include "core/oci/container.hpp"

// A container's /etc/ld.so.preload. Its image and its volumes are hostile.
namespace vnpu {

inline constexpr const char* preload_file = "/etc/ld.so.preload";
inline constexpr std::size_t max_preload_bytes = 64 << 10;

// The preload file that a container would have without us.
struct EarlierPreload {
  std::string text;
  // Root must not copy a file for a container that the container's user could not read, so the text of such a
  // file is left out.
  bool is_private = false;
  // Our mount can be got around, by replacing a link that leads to it or the file in a volume under it.
  bool is_replaceable = false;
};

// Throws where a file that we mount at /etc/ld.so.preload would not reach the loader of every user.
[[nodiscard]] EarlierPreload find_earlier_preload(const Container& container);

// Whether the container's own mounts hold both this library and a preload file that names it.
[[nodiscard]] bool mounts_preloaded_library(const Container& container, const std::string& library);

// Whether a process that starts now in a running container loads the libraries that its limits need. `root`
// is /proc/PID/root. It is true for devices without limits.
[[nodiscard]] bool preload_is_intact(const RootDir& root, const std::vector<GrantedDevice>& devices);

}  // namespace vnpu
