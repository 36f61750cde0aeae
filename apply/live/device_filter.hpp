#pragma once

#include <string>
#include <vector>

#include "core/plan/plan.hpp"

namespace vnpu::live {

// Lets the container open the nodes that are marked `allow`, and changes no other verdict.
void open_device_filter(int init_pid, const std::string& container_id, const std::vector<Node>& nodes);

// The cgroups that belong to a container whose init is in `folder`, outermost first.
[[nodiscard]] std::vector<std::string> cgroups_of_container(const std::string& folder,
                                                            const std::string& container_id);

}  // namespace vnpu::live
