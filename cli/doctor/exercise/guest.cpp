#include "cli/doctor/exercise/guest.hpp"

#include <linux/capability.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/sysmacros.h>

#include "core/base/files.hpp"
#include "core/discover/nodes.hpp"
#include "core/driver/child_driver.hpp"

namespace vnpu::doctor {

void enter_guest_namespace(const HostHandles& host, const std::vector<int>& devices) {
  std::vector<HostNode> nodes = find_control_nodes(host.dev_folder, list_device_nodes(host.dev_folder));
  for (const int id : devices) nodes.push_back(find_device_node(host.dev_folder, id));
  if (::unshare(CLONE_NEWNS) != 0 || ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
      ::mount("tmpfs", "/dev", "tmpfs", MS_NOSUID, "mode=755") != 0)
    throw os_error("make", "a mount namespace");
  nodes.push_back({.path = "/dev/null", .major = 1, .minor = 3});
  nodes.push_back({.path = "/dev/urandom", .major = 1, .minor = 9});
  for (const HostNode& node : nodes) {
    make_directories(parent_path(node.path), 0755);
    if (::mknod(node.path.c_str(), S_IFCHR | 0600, makedev(node.major, node.minor)) != 0)
      throw os_error("make", node.path);
  }
  // Any program then starts without it, and so is not privileged.
  if (::prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN, 0, 0, 0) != 0) throw os_error("drop", "CAP_SYS_ADMIN");
}

namespace {

void be_guest(const HostHandles& host, const std::vector<int>& devices) {
  enter_guest_namespace(host, devices);
  ChildDriver driver(host.config.driver_prefix, host.config.driver_timeout);
  try {
    std::string seen = "saw";
    for (const Chip& chip : driver.inventory().chips) seen += fmt::format(" {}={}", chip.logic_id, chip.id);
    Child::say(seen);
  } catch (const Error& error) {
    Child::say(std::string(error.what_and_cause()));
  }
  Child::await_dismissal();
}

}  // namespace

Guest::Guest(const HostHandles& host, const std::vector<int>& devices)
    : child_([&] { be_guest(host, devices); }),
      answer_(child_.read_line(host.config.driver_timeout * 2).value_or("no answer")) {}

}  // namespace vnpu::doctor
