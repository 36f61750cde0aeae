#pragma once

#include <string>

#include "abi/priority.hpp"
#include "core/values/setting.hpp"

namespace vnpu {

// Names are returned in lower case, and are empty if the setting is not set.
[[nodiscard]] std::string parse_template(const Setting& setting);
[[nodiscard]] std::string parse_pool_name(const Setting& setting);

[[nodiscard]] Priority parse_priority(const Setting& setting);
// "high", "normal" or "low".
[[nodiscard]] std::string_view name_of(Priority priority);
[[nodiscard]] bool parse_flag(const Setting& setting);

}  // namespace vnpu
