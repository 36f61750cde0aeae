#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace vnpu::configure {

[[nodiscard]] bool has_program(std::string_view name);

// $XDG_CONFIG_HOME and $XDG_STATE_HOME, or their defaults, for a user other than root.
[[nodiscard]] std::optional<std::string> user_config_folder();
[[nodiscard]] std::optional<std::string> user_state_folder();

// The text of a file that only informs us. It is empty if the file is absent, masked or closed to this user.
[[nodiscard]] std::string text_or_nothing(const std::string& path);

// The paths that a pattern with wildcards matches, hidden ones too.
[[nodiscard]] std::set<std::string> files_matching(const std::string& pattern);

// The value of a top-level key in YAML or JSON text, if that value is a scalar.
[[nodiscard]] std::optional<std::string> yaml_value(const std::string& text, std::string_view key);

// Whether the kubelet's cgroup driver is systemd. Nothing if no kubelet is set up.
[[nodiscard]] std::optional<bool> kubelet_uses_systemd();

}  // namespace vnpu::configure
