#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vnpu::configure {

[[nodiscard]] bool has_program(std::string_view name);

// $XDG_CONFIG_HOME and $XDG_STATE_HOME, or their defaults, for a user other than root.
[[nodiscard]] std::optional<std::string> user_config_folder();
[[nodiscard]] std::optional<std::string> user_state_folder();

[[nodiscard]] bool has_service(const std::string& name);

// The words of a systemd service's ExecStart, with its drop-ins and variables applied.
[[nodiscard]] std::vector<std::string> service_arguments(const std::string& name);

// The value of the last `--flag VALUE` or `--flag=VALUE`.
[[nodiscard]] std::optional<std::string> flag_value(const std::vector<std::string>& words,
                                                    std::string_view flag);

[[nodiscard]] bool host_runs_systemd();

// Whether the kubelet's cgroup driver is systemd. Nothing if no kubelet is set up.
[[nodiscard]] std::optional<bool> kubelet_uses_systemd();

}  // namespace vnpu::configure
