#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/oci/container.hpp"

namespace vnpu {

inline constexpr std::size_t max_checkpoint_bytes = 16 << 20;

// What device plugins answered when kubelet asked them to set one container up.
struct PluginGrant {
  StringMap env;
  StringMap annotations;
  std::vector<std::string> host_devices;
  std::vector<Mount> mounts;
  bool names_devices_twice = false;  // Two plugins set ASCEND_VISIBLE_DEVICES, to different values.
};

// One resource that kubelet gave to one container.
struct CheckpointEntry {
  std::string pod_uid;
  std::string container;
  std::string resource;
  std::vector<std::string> device_ids;
  PluginGrant answer;
};

[[nodiscard]] std::vector<CheckpointEntry> parse_kubelet_checkpoint(std::string_view checkpoint);

// Looks a container up in the text of kubelet's device checkpoint. Empty if it was granted nothing.
[[nodiscard]] PluginGrant find_plugin_grant(std::string_view checkpoint, const std::string& pod_uid,
                                            const std::string& container_name);

// kubelet may keep this directory at its default place even when its root is elsewhere.
[[nodiscard]] std::string device_plugin_directory(const std::string& kubelet_root);

// The text of kubelet's file, which a Kubernetes node without device plugins does not have.
[[nodiscard]] std::optional<std::string> read_kubelet_checkpoint(const std::string& kubelet_root);

// Looks a container up in that file.
[[nodiscard]] PluginGrant read_plugin_grant(const std::string& kubelet_root, const Pod& pod);

}  // namespace vnpu
