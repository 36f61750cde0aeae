#pragma once

#include <string>

#include "core/oci/container.hpp"
#include "core/request/kubelet_checkpoint.hpp"
#include "core/request/request.hpp"

namespace vnpu {

// Refuses a pod's request that goes beyond kubelet's own record of what it was granted. Containers outside
// Kubernetes pass, and so do privileged ones, which have every device already.
void check_against_kubelet(const Request& request, const Container& container,
                           const std::string& kubelet_root);

// The comparison alone.
void check_within_grant(const Request& request, const Container& container, const PluginGrant& grant);

}  // namespace vnpu
