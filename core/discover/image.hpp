#pragma once

#include <optional>
#include <set>
#include <string>

#include "core/discover/driver_files.hpp"
#include "core/oci/container.hpp"

namespace vnpu {

// What the plan needs to know of a container's image.
struct ImageFacts {
  // The directory that the image's loader searches last: /usr/lib64 on openEuler and Red Hat, else /usr/lib.
  std::string default_library_directory;
  bool uses_musl = false;
  // Some library has no link, and none can be made, as on a read-only file system.
  bool refuses_links = false;
  // The paths of mounts and library links that the image has no room for: it has a directory where a file
  // belongs or the reverse, or a library of its own.
  std::set<std::string> taken_paths;
};

// Returns nothing where there is no image to look at, as for a CDI file.
[[nodiscard]] std::optional<ImageFacts> find_image_facts(const Container& container,
                                                         const DriverFiles& driver);

}  // namespace vnpu
