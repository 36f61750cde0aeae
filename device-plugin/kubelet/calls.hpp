#pragma once

#include <string>
#include <vector>

#include "device-plugin/model/device.hpp"

// The calls that the plugin makes to kubelet. Each has a deadline, and throws an Error if it fails.
namespace vnpu::plugin {

void register_with_kubelet(const std::string& kubelet_socket, const std::string& resource,
                           const std::string& socket_name);

// Lists what running and starting containers hold. kubelet leaves init containers out.
// Before it answers, kubelet takes back the devices of pods that have ended.
[[nodiscard]] std::vector<Holding> list_holdings(const std::string& pod_resources_socket);

}  // namespace vnpu::plugin
