#pragma once

#include <optional>
#include <string>

#include "core/oci/container.hpp"

namespace vnpu {

// What the plan needs to know of a container's image.
struct ImageFacts {
  // The directory that the image's loader searches last: /usr/lib64 on openEuler and Red Hat, else /usr/lib.
  std::string default_library_directory;
};

// Returns nothing where there is no image to look at, as for a CDI file.
[[nodiscard]] std::optional<ImageFacts> find_image_facts(const Container& container);

}  // namespace vnpu
