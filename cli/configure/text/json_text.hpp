#pragma once

#include "cli/configure/text/setting.hpp"

namespace vnpu::configure {

// Sets or erases one key in valid JSON text, in the file's own style, and keeps every other byte.
[[nodiscard]] std::string set_in_json(const Source& source, const Setting& setting);

}  // namespace vnpu::configure
