#include "apply/live/device_filter.hpp"

#include <fcntl.h>

#include "apply/live/device_program.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/base/unique_fd.hpp"
#include "core/lease/holder.hpp"

namespace vnpu::live {
namespace {

void allow_in_v1(const std::string& list, const std::vector<Node>& nodes) {
  const UniqueFd file(::open(list.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file) throw os_error("open", list);
  for (const Node& node : nodes) {
    const std::string rule = fmt::format("c {}:{} rwm", node.major, node.minor);
    if (::write(file.get(), rule.data(), rule.size()) >= 0) continue;
    if (errno != EPERM) throw os_error("write", list);
    throw Error("cannot let the container open " + node.path, "a cgroup above its own denies that device",
                "allow it for the engine");
  }
}

}  // namespace

// Under systemd, crun puts the processes one level below the container's scope, which has a filter too.
std::vector<std::string> cgroups_of_container(const std::string& folder, const std::string& container_id) {
  const std::string parent = parent_path(folder);
  if (parent.ends_with(fmt::format("-{}.scope", container_id))) return {parent, folder};
  return {folder};
}

void open_device_filter(int init_pid, const std::string& container_id, const std::vector<Node>& nodes) {
  std::vector<Node> allowed = nodes;
  std::erase_if(allowed, [](const Node& node) { return !node.allow; });
  if (allowed.empty()) return;
  const std::string own = device_cgroup_folder(::getpid());
  const std::string folder = device_cgroup_folder(init_pid);
  for (const std::string& cgroup : cgroups_of_container(folder, container_id)) {
    // A container without a cgroup has no filter of its own, and its engine's is not ours to open.
    if (cgroup.empty() || is_within(own, cgroup)) continue;
    const std::string list = cgroup + "/devices.allow";
    stat_path(list) ? allow_in_v1(list, allowed) : allow_in_attached_programs(cgroup, allowed);
  }
}

}  // namespace vnpu::live
