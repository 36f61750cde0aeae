#pragma once

#include <vector>

#include "core/discover/host_files.hpp"
#include "core/plan/plan.hpp"

// How a container's loader finds the driver's libraries: through LD_LIBRARY_PATH where that can be set and is
// kept, and otherwise through second names in the directory that the loader searches last.
namespace vnpu {

void add_library_path(const DriverFiles& driver, EnvironmentEdits& edits);

// Adds links to those libraries that the plan's mounts or the user's own bring from the host.
void plan_library_links(const Container& container, const HostFiles& files, Plan& plan);

}  // namespace vnpu
