#include "cli/doctor/container/inspected_container.hpp"

#include <linux/capability.h>

#include <algorithm>
#include <bit>

#include "cli/observe/container_files.hpp"
#include "cli/observe/processes.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/oci/spec.hpp"

namespace vnpu::doctor {
namespace {

StringMap environment_of_process(int pid) {
  StringMap environment;
  const std::string text = read_process_file(pid, "environ");
  for (const std::string_view entry : split(text, std::string_view("\0", 1))) {
    if (const std::size_t equals = entry.find('='); equals != std::string_view::npos)
      environment[std::string(entry.substr(0, equals))] = entry.substr(equals + 1);
  }
  return environment;
}

// These are the facts that describe_container() reads from a spec.
void read_privileges_of_process(const DeviceNodes& nodes, InspectedContainer& inspected) {
  Container& container = inspected.container;
  const std::uint64_t bounding = std::strtoull(process_status(inspected.pid, "CapBnd").c_str(), nullptr, 16);
  const bool is_admin = (bounding >> CAP_SYS_ADMIN & 1) != 0;
  container.user_namespace =
      read_link(fmt::format("/proc/{}/ns/user", inspected.pid)) != read_link("/proc/self/ns/user");
  container.has_every_capability =
      is_admin && !container.user_namespace &&
      static_cast<std::size_t>(std::popcount(bounding)) >= capabilities_that_the_driver_knows;
  if (inspected.holding != nullptr) {
    container.privileged = inspected.holding->lease.privileged;
    container.runs_as_root = !inspected.holding->lease.claims_every_chip;
  } else {
    container.privileged =
        is_admin && !inspected.devices.empty() && std::ranges::includes(inspected.devices, nodes.chips);
    container.runs_as_root = process_status(inspected.pid, "Uid").starts_with("0\t");
  }
}

}  // namespace

InspectedContainer::InspectedContainer(const Examination& exam, int init_pid, std::string container_title,
                                       const Holding* its_holding)
    : pid(living_thread_of(init_pid)),
      title(std::move(container_title)),
      holding(its_holding),
      root(fmt::format("/proc/{}/root", pid)),
      container{.env = environment_of_process(pid)},
      devices(HostDevices(exam.nodes).inside(root)) {
  // A program that sets its title writes over its environment.
  if (holding != nullptr && !container.env.contains("LD_LIBRARY_PATH") && !container.env.contains("PATH"))
    container.env.merge(holding->lease.environment.changes_to({}));
  for (const int id : devices) container.device_paths.push_back(fmt::format("/dev/davinci{}", id));
  read_privileges_of_process(exam.nodes, *this);
}

bool InspectedContainer::has(const std::string& path) const { return static_cast<bool>(root.resolve(path)); }

std::optional<struct stat> InspectedContainer::status_of(const std::string& path) const {
  struct stat status {};
  return ::fstat(root.resolve(path).get(), &status) == 0 ? std::optional(status) : std::nullopt;
}

std::string InspectedContainer::read(const std::string& path) const {
  try {
    return root.read(path, 4 << 20).value_or("");
  } catch (const Error&) {
    return "";
  }
}

std::vector<int> InspectedContainer::granted_devices() const {
  return holding != nullptr ? holding->lease.device_ids() : devices;
}

}  // namespace vnpu::doctor
