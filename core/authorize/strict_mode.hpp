#pragma once

#include "core/config/config.hpp"
#include "core/discover/kubelet_checkpoint.hpp"
#include "core/oci/container.hpp"
#include "core/request/request.hpp"

namespace vnpu {

// In strict mode, refuses a pod's request that goes beyond kubelet's own record of what it was granted.
// Containers outside Kubernetes pass, and so do privileged ones, which have every device already.
// Returns the request to grant. There a quota has become our limit, unless the device plugin itself mounted
// the limiter that enforces it.
[[nodiscard]] Request authorize(const Container& container, const Request& request, const Config& config);

// The same for a grant that has been looked up.
[[nodiscard]] Request authorize_by_grant(const Container& container, RequestFacts facts,
                                         const PluginGrant& grant);

}  // namespace vnpu
