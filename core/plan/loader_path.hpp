#pragma once

#include <vector>

#include "core/discover/host_files.hpp"
#include "core/plan/plan.hpp"

// How a container's loader finds the driver's libraries: through LD_LIBRARY_PATH where that can be set and is
// kept, and otherwise through second names in the directory that the loader searches last.
namespace vnpu {

void add_library_path(const DriverFiles& driver, EnvironmentEdits& edits);

// Links only to those libraries that `mounts` bring into the container.
[[nodiscard]] std::vector<LibraryLink> plan_library_links(const Container& container, const HostFiles& files,
                                                          const std::vector<Mount>& mounts);

}  // namespace vnpu
