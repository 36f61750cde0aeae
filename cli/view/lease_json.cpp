#include "cli/view/lease_json.hpp"

#include "core/driver/ids.hpp"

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

Json granted_json(const Lease& lease, const GrantedDevice& device) {
  return {{"chip", chip_of(device.id)},
          {"slice", value_or_null(is_slice_id(device.id), device.id)},
          {"template", lease.slice ? Json(lease.slice->template_name) : Json()},
          {"memory_limit_bytes", value_or_null(device.memory_limit != 0, device.memory_limit)},
          {"compute_cap_percent", value_or_null(device.compute_percent != 0, device.compute_percent)}};
}

}  // namespace vnpu
