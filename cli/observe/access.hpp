#pragma once

#include <string_view>

#include "core/config/config.hpp"

namespace vnpu {

// Throws "cannot WHAT: ..." for anyone but the host's root.
void require_root(std::string_view what);

// The configuration. Looking at a host must work with a broken one, so that only warns and gives the
// defaults.
[[nodiscard]] Config config_for_viewing();

}  // namespace vnpu
