#pragma once

#include <string>

#include "core/config/config.hpp"
#include "core/discover/kubelet_checkpoint.hpp"
#include "core/oci/container.hpp"
#include "core/request/request.hpp"

namespace vnpu {

// In strict mode, refuses a pod's request that goes beyond kubelet's own record of what it was granted.
// Containers outside Kubernetes pass, and so do privileged ones, which have every device already.
void authorize(const Container& container, const Request& request, const Config& config);

// The comparison alone.
void check_within_grant(const Request& request, const Container& container, const PluginGrant& grant);

}  // namespace vnpu
