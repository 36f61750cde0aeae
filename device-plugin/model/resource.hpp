#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/config.hpp"

namespace vnpu::plugin {

inline constexpr std::string_view resource_prefix = "vnpu.ascend/";

// A name that pods put under resources.limits, and the chips behind it.
struct Resource {
  std::string name;
  PoolMode mode = PoolMode::exclusive;
  std::string slice_template;
  std::string pool;  // Set for a pool that serves only requests which name it.
  std::vector<int> chips;

  bool operator==(const Resource&) const = default;
};

// Why the pool has no resource, or nothing if it has one.
[[nodiscard]] std::optional<std::string> why_not_offered(const Pool& pool);

// The resources of a host with these chips, by name. Pools that are open to `auto` share one resource for
// each mode and template, and any other pool has its own.
[[nodiscard]] std::vector<Resource> resources_of(const Config& config, const std::vector<int>& chips);

// A device's id is "chip3", "chip3-slice0" or "gib-17". An id of memory names no chip. It is only a unit to
// count, so however kubelet picks the ids, the plugin can put the whole share on one chip.
[[nodiscard]] std::string chip_device_id(int chip);
[[nodiscard]] std::string slice_device_id(int chip, int index);
[[nodiscard]] std::string memory_device_id(int index);

[[nodiscard]] PoolMode mode_of_device(std::string_view id);
[[nodiscard]] std::optional<int> chip_of_device(std::string_view id);

}  // namespace vnpu::plugin
