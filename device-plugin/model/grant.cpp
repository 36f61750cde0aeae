#include "device-plugin/model/grant.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/driver/ids.hpp"
#include "core/request/plugin_answer.hpp"
#include "core/request/request.hpp"

namespace vnpu::plugin {
namespace {

std::set<int> chips_in_answer(const StringMap& variables) {
  std::set<int> chips;
  const auto devices = variables.find(devices_variable);
  if (devices == variables.end() || !devices->second.starts_with(granted_prefix)) return chips;
  for (const std::string_view word :
       split(std::string_view(devices->second).substr(granted_prefix.size()), ",")) {
    if (const auto chip = parse_unsigned(word); chip && *chip < first_slice_id)
      chips.insert(static_cast<int>(*chip));
  }
  return chips;
}

}  // namespace

// Huawei's runtime would take a bare list of ids for whole chips without a limit. It refuses this form.
StringMap variables_for(const Grant& grant, const Resource& resource) {
  const std::vector<int> chips(grant.chips.begin(), grant.chips.end());
  StringMap variables{{devices_variable, fmt::format("{}{}", granted_prefix, join(chips, ","))}};
  if (resource.mode == PoolMode::shared) variables[memory_variable] = fmt::format("{}Gi", grant.ids.size());
  if (resource.mode == PoolMode::sliced) variables[template_variable] = resource.slice_template;
  return variables;
}

StringMap variables_for_refusal(const std::string& cause) {
  return {{devices_variable, fmt::format("{}{}", refused_prefix, cause)}};
}

Grants grants_in(const std::vector<CheckpointEntry>& checkpoint) {
  Grants grants;
  for (const CheckpointEntry& entry : checkpoint) {
    if (!entry.resource.starts_with(resource_prefix) || entry.device_ids.empty()) continue;
    const DeviceIds ids(entry.device_ids.begin(), entry.device_ids.end());
    std::set<int> chips = chips_of_devices(ids);
    chips.merge(chips_in_answer(entry.answer.env));
    grants.push_back({entry.resource, ids, std::move(chips), entry.pod_uid, entry.container});
  }
  return grants;
}

std::set<int> chips_of_devices(const DeviceIds& ids) {
  std::set<int> chips;
  for (const std::string& id : ids) {
    if (const auto chip = chip_of_device(id)) chips.insert(*chip);
  }
  return chips;
}

DeviceIds held_ids(const Grants& grants, const std::string& resource) {
  DeviceIds ids;
  for (const Grant& grant : grants) {
    if (grant.resource == resource) ids.insert(grant.ids.begin(), grant.ids.end());
  }
  return ids;
}

bool holds_any(const Grant& grant, const std::string& resource, const DeviceIds& ids) {
  return grant.resource == resource &&
         std::ranges::any_of(grant.ids, [&](const std::string& id) { return ids.contains(id); });
}

}  // namespace vnpu::plugin
