#pragma once

#include <optional>
#include <string>

namespace vnpu::configure {

// A unified diff that patch(1) applies. An absent text is a file that does not exist. On a host without
// diff(1) the result is empty.
[[nodiscard]] std::string unified_diff(const std::string& path, const std::optional<std::string>& before,
                                       const std::optional<std::string>& after);

}  // namespace vnpu::configure
