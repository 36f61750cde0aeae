#pragma once

#include <set>
#include <string>
#include <vector>

#include "device-plugin/model/device.hpp"
#include "device-plugin/model/room.hpp"

namespace vnpu::plugin {

struct Offer {
  std::vector<Device> devices;
  std::set<std::string> notes;  // These say why a chip that is not simply full is left out.
};

// The devices to list for a resource.
//
// The scheduler sees only the number of healthy devices. For memory that number is what pods hold plus the
// largest share that still fits on one chip, so a pod that fits only the sum of several chips stays Pending.
//
// A held id is always healthy, because kubelet refuses to start a container whose ids have turned unhealthy.
[[nodiscard]] Offer make_offer(Room& room, const DeviceIds& held);

// The list for a resource that has no room, or whose pool is gone.
[[nodiscard]] std::vector<Device> only_held(const DeviceIds& held);

}  // namespace vnpu::plugin
