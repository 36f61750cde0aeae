#include "bench/compute/private_host.hpp"

#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <algorithm>

#include "abi/container_layout.hpp"
#include "apply/generated_files.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/plan/limiter.hpp"

namespace vnpu::model {

bool PrivateHost::is_possible() {
  static const bool has_namespace =
      ::unshare(CLONE_NEWNS) == 0 && ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
  return has_namespace;
}

PrivateHost::PrivateHost() {
  if (!is_possible() || ::mount("tmpfs", "/run", "tmpfs", 0, nullptr) != 0)
    throw Error("cannot make a private host", "it needs a mount namespace", "run this as root");
  earlier_descriptors_ = list_directory("/proc/self/fd");
}

// The library would keep its files open until the process ends.
PrivateHost::~PrivateHost() {
  for (const std::string& name : list_directory("/proc/self/fd")) {
    if (std::ranges::count(earlier_descriptors_, name) == 0) ::close(std::stoi(name));
  }
  ::umount2("/run", MNT_DETACH);
}

std::string PrivateHost::create_root(const std::string& lease_id, const std::vector<GrantedDevice>& devices) {
  std::string root = "/run/containers/" + lease_id;
  Plan plan;
  plan_limiter(devices, false, {}, root, plan);
  write_generated_files(plan, "");
  for (const Mount& mount : plan.mounts) {
    if (!is_within(mount.destination, container_layout::sharing_folder)) continue;
    const std::string target = root + mount.destination;
    if (::mount(mount.source.c_str(), target.c_str(), nullptr, MS_BIND, nullptr) != 0)
      throw os_error("mount", target);
  }
  return root;
}

}  // namespace vnpu::model
