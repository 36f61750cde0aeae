#include "cli/view/lease_json.hpp"

#include "core/driver/ids.hpp"
#include "core/values/names.hpp"

namespace vnpu {

Json holder_json(const Lease& lease) {
  Json holder = {{"lease", lease.id}, {"container", lease.container}, {"pod", nullptr}};
  if (lease.pod) {
    holder["pod"] = {{"namespace", lease.pod->namespace_name},
                     {"name", lease.pod->name},
                     {"uid", lease.pod->uid},
                     {"container", lease.pod->container}};
  }
  return holder;
}

Json device_json(const GrantedDevice& device, const std::optional<std::string>& slice_template) {
  return {{"chip", chip_of(device.id)},
          {"slice", value_or_null(is_slice_id(device.id), device.id)},
          {"template", slice_template ? Json(*slice_template) : Json()},
          {"pool", value_or_null(!device.pool.empty(), device.pool)},
          {"memory_limit_bytes", value_or_null(device.memory_limit != 0, device.memory_limit)},
          {"compute_cap_percent", value_or_null(device.compute_percent != 0, device.compute_percent)},
          {"weight", value_or_null(device.weight != 0, device.weight)},
          {"priority", value_or_null(device.weight != 0, name_of(device.priority))}};
}

Json granted_json(const Lease& lease, const GrantedDevice& device) {
  return device_json(device, lease.slice ? std::optional(lease.slice->template_name) : std::nullopt);
}

Json lease_with_devices_json(const Lease& lease) {
  Json view = holder_json(lease);
  view["devices"] = Json::array();
  for (const GrantedDevice& device : lease.devices) view["devices"].push_back(granted_json(lease, device));
  return view;
}

}  // namespace vnpu
