#pragma once

#include "core/plan/plan.hpp"
#include "hook/live/container_root.hpp"

namespace vnpu::hook {

// Stands in for LD_LIBRARY_PATH, which a hook cannot set, without running ldconfig over the image: links the
// mounted driver's libraries into the folder that the image's loader searches last. Its own libraries win.
void link_driver_libraries(const ContainerRoot& root, const Plan& plan, const StringMap& env);

}  // namespace vnpu::hook
