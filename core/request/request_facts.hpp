#pragma once

#include <optional>
#include <string>
#include <vector>

namespace vnpu {

// The paths at which HAMi and MindCluster mount their own limiters and MindCluster its quota.
inline constexpr const char* hami_limiter_file = "/hami-vnpu-core/libvnpu.so";
inline constexpr const char* vcann_limiter_file = "/opt/enpu/vcann-rt/lib/libvruntime.so";
inline constexpr const char* npu_info_file = "/etc/enpu/vcann-rt/npu_info.config";

// A chip or slice that the container's spec holds already, from --device, -v, CDI or a device plugin.
struct OwnDevice {
  int id = 0;
  std::string path;     // In the container. It is empty if the spec has only a device rule.
  bool allowed = true;  // Whether the spec's device rules let the container open it.

  bool operator==(const OwnDevice&) const = default;
};

// The parts of a request that only the host's files can tell.
struct RequestFacts {
  std::optional<std::string> npu_info;  // The text of the mounted npu_info.config.
  bool hami_limiter_loads = false;
  bool vcann_limiter_loads = false;
  std::vector<OwnDevice> own_devices;  // By ascending id.
};

}  // namespace vnpu
