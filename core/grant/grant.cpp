#include "core/grant/grant.hpp"

#include <ctime>

#include "core/base/text.hpp"
#include "core/driver/ids.hpp"
#include "core/grant/chip_grant.hpp"
#include "core/grant/presence.hpp"
#include "core/grant/slice_grant.hpp"

namespace vnpu {

Lease draft_lease(const Container& container, const Request& request) {
  Lease lease{.id = new_lease_id(container.id),
              .holder = this_process_as_holder(),
              .privileged = container.privileged,
              .automatic = request.devices.kind == DeviceSelection::automatic,
              .scheduled = request.from_annotation_of_pod,
              .own_pid_namespace = container.own_pid_namespace,
              .container = container.id,
              .pod = container.pod,
              .created = std::time(nullptr)};
  if (lease.pod) {
    constexpr std::size_t longest_label = 253;  // Kubernetes' own limit for a name.
    for (std::string* label :
         {&lease.pod->namespace_name, &lease.pod->name, &lease.pod->uid, &lease.pod->container}) {
      label->resize(std::min(label->size(), longest_label));
    }
  }
  return lease;
}

void fill_in_device_ids(Lease& lease) {
  const auto variable = lease.environment.set.find(devices_variable);
  if (variable == lease.environment.set.end()) return;
  variable->second = join(lease.slice ? std::vector{chip_of(lease.slice->id)} : lease.device_ids(), ",");
}

Grant grant(Host& host, const Request& request, const Lease& draft, const DeviceNodes& nodes) {
  // Choosing needs health and share mode, which are never cached.
  if (draft.automatic) host.fresh_inventory();
  const std::vector<int> ids = host.decide([&] { return named_devices(host, request, nodes); });
  if (!request.slice_template.empty()) return grant_new_slice(host, request, draft, ids);
  return host.decide([&] { return grant_existing(host, request, draft, ids, nodes); });
}

}  // namespace vnpu
