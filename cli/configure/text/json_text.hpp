#pragma once

#include "cli/configure/text/setting.hpp"

namespace vnpu::configure {

// Sets or erases one key in valid JSON text, in the file's own style, and keeps every other byte. Writing the
// parsed values out again would not do: after an operator's own edit, --remove has no original to give back,
// and must still leave that operator's layout as it is.
[[nodiscard]] std::string set_in_json(const Source& source, const Setting& setting);

}  // namespace vnpu::configure
