#pragma once

#include "apply/live/container_root.hpp"

namespace vnpu::live {

// Makes one of the plan's mounts, from inside the container's mount namespace. The user's mounts inside it
// stay on top.
void attach_mount(const ContainerRoot& root, const Mount& mount, const std::string& selinux_label);

}  // namespace vnpu::live
