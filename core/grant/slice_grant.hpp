#pragma once

#include <vector>

#include "core/grant/grant.hpp"

namespace vnpu {

// Makes a slice on the one chip in `ids`, or on a chip of our choice if that is empty.
[[nodiscard]] Grant grant_new_slice(Host& host, const Request& request, const Lease& draft,
                                    const std::vector<int>& ids);

}  // namespace vnpu
