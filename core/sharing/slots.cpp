#include "core/sharing/slots.hpp"

#include <sys/xattr.h>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/sharing/chip_directory.hpp"
#include "core/sharing/terms.hpp"

namespace vnpu {
namespace {

// A label is user:role:type:level:categories, and the categories are what keeps containers apart.
void label_for_all_containers(const std::string& path, const std::string& mount_label) {
  const std::vector<std::string_view> parts = split(mount_label, ":");
  const std::string label =
      parts.size() > 4 ? mount_label.substr(0, parts[4].data() - mount_label.data() - 1) : mount_label;
  if (::lsetxattr(path.c_str(), "security.selinux", label.c_str(), label.size() + 1, 0) != 0)
    throw os_error("set the containers' SELinux label on", path);
}

bool has_slot(const Lease& lease, const GrantedDevice& device) {
  return read_link(slot_link(device.id, lease.id)).has_value();
}

}  // namespace

void take_slots(const std::string& container_directory, const std::vector<SharingTerms>& terms,
                const std::string& mount_label) {
  for (const SharingTerms& each : terms) {
    ChipDirectory chip(each.device);
    for (const std::string& lease_id : list_directory(slot_links_directory(each.device))) {
      if (!stat_path(parent_path(container_directory) + "/" + lease_id)) chip.free_slot(lease_id);
    }
    const std::size_t slot = chip.take_slot(base_name(container_directory), each);
    if (mount_label.empty()) continue;
    for (const std::string& name :
         {std::string("."), std::string(sharing_v1::policy_name), std::to_string(slot)})
      label_for_all_containers(sharing_directory(each.device) + "/" + name, mount_label);
  }
}

// A container keeps its slot when its cap is lifted, since its processes go on using the page.
void update_slots(const Lease& lease) {
  for (const GrantedDevice& device : lease.devices) {
    if (device.weight == 0 || has_slot(lease, device)) continue;
    throw Error(fmt::format("cannot change the weight or priority of {}", lease.holder_name()),
                fmt::format("{} is missing", slot_link(device.id, lease.id)), "restart the container");
  }
  for (const GrantedDevice& device : lease.devices) {
    if (has_slot(lease, device)) ChipDirectory(device.id).set_terms(lease.id, sharing_terms_of(device));
  }
}

void free_slots(const Lease& lease) {
  for (const GrantedDevice& device : lease.devices) {
    if (has_slot(lease, device)) ChipDirectory(device.id).free_slot(lease.id);
  }
}

}  // namespace vnpu
