#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/trust.hpp"

// The vendor runtime's *.list files: one host path or pattern on each line.
namespace vnpu {

inline constexpr const char* mount_list_folder = "/etc/ascend-docker-runtime.d";

[[nodiscard]] std::vector<std::string> parse_mount_list(std::string_view text, std::string_view name);

// The list of this name; nothing if there is no such file.
[[nodiscard]] std::optional<std::vector<std::string>> read_mount_list(const std::string& name,
                                                                      PathChecker& paths);

// The paths that match a pattern and stay inside its folder. A plain path is its own only match.
[[nodiscard]] std::vector<std::string> expand_pattern(const std::string& pattern);

}  // namespace vnpu
