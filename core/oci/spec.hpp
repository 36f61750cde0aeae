#pragma once

#include <string>

#include "core/base/json.hpp"
#include "core/oci/container.hpp"
#include "core/oci/spec_file.hpp"

namespace vnpu {

inline constexpr std::size_t capabilities_that_the_driver_knows = 38;

// The facts of a spec. `bundle` is the absolute folder that its relative paths start from.
[[nodiscard]] Container describe_container(const Json& spec, const std::string& id,
                                           const std::string& bundle);

// The last entry of each variable of an OCI process.
[[nodiscard]] StringMap process_environment(const Json& process);

}  // namespace vnpu
