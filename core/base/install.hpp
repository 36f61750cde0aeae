#pragma once

#include <string>
#include <string_view>

namespace vnpu {

// Paths in the prefix that the running program was installed to.
[[nodiscard]] std::string program_path(std::string_view name);  // <prefix>/bin/NAME
[[nodiscard]] std::string private_path(std::string_view name);  // <prefix>/lib/vnpu-runtime/NAME

// The search path for anything that we start, whatever the engine's was.
inline constexpr std::string_view standard_path =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

}  // namespace vnpu
