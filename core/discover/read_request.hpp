#pragma once

#include "core/oci/container.hpp"
#include "core/request/request.hpp"

namespace vnpu {

// Reads the quota file and looks for a scheduler's limiter among the container's mounts.
[[nodiscard]] RequestFacts find_request_facts(const Container& container);

// Finds the facts and parses the request. No file is opened for a container that has nothing to do with NPUs.
[[nodiscard]] Request read_request(const Container& container);

}  // namespace vnpu
