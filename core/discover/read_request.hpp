#pragma once

#include "core/oci/container.hpp"
#include "core/request/request.hpp"

namespace vnpu {

// Finds the chips among the container's own devices, and a scheduler's quota and limiter among its mounts.
[[nodiscard]] RequestFacts find_request_facts(const Container& container);

// The text of the quota file that MindCluster's device plugin mounts, if the container has it.
[[nodiscard]] std::optional<std::string> read_npu_info(const Container& container);

// Finds the facts and parses the request. No file is opened for a container that has nothing to do with NPUs.
[[nodiscard]] Request read_request(const Container& container);

}  // namespace vnpu
