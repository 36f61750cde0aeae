#pragma once

#include <string>

#include "core/oci/container.hpp"
#include "device-plugin/model/device.hpp"

namespace vnpu::plugin {

// Answers the two questions that kubelet asks when it admits a container. gRPC's threads call it.
class Allocator {
 public:
  Allocator() = default;
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  virtual ~Allocator() = default;

  [[nodiscard]] virtual DeviceIds prefer(const std::string& resource, const PreferenceQuery& query) = 0;
  // Returns the container's environment variables. An exception makes kubelet fail the pod.
  [[nodiscard]] virtual StringMap allocate(const std::string& resource, const DeviceIds& ids) = 0;
};

}  // namespace vnpu::plugin
